"""Find the label column of a file, or label its rows from a list of incidents."""
