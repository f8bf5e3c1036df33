"""Train a detector for one network, from its normal rows and other networks' attacks."""
