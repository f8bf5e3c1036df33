"""Train, test and save the detector of the popularity study."""
