"""The study's section of the report: its answer, tables, figures and methods paragraph."""
