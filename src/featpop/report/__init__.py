"""Read a run's results, and write tables, figures and the report. Nothing here knows a study."""
