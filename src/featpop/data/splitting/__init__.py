"""Hold rows in memory as samples, and split them by fold, group or time."""
