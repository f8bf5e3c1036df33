"""Read tables: delimited text, JSON lines, Parquet, spreadsheets and ARFF."""
