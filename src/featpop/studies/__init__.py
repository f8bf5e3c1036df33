"""One folder per study. No study imports another."""
