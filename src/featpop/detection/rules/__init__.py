"""Rules, which are detectors that a person can read, and their translation to SQL."""
