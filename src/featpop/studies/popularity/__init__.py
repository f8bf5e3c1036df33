"""Feature popularity (Zuech, Hancock and Khoshgoftaar, 2022)."""
