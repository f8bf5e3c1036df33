"""Give each feature a score for how well it tells attack rows from normal rows."""
