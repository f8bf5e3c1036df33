"""Read, label and clean one raw file, and save its kept rows as Parquet."""
