"""Check whether the models learned the attacks, or something else about the data."""
