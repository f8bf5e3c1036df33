"""The detectors that studies save, and their file."""
