"""The study's part of the report: its answer, figures and methods paragraph."""
