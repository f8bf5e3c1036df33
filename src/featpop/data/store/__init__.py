"""Join the ingested files into the store, and define the datasets and folds over it."""
