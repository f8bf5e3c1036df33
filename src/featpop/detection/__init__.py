"""Saved detectors: their file format, thresholds, drift, explanations and alerts."""
