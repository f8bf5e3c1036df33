"""Train and test models, and compute the metrics and statistics that compare them."""
