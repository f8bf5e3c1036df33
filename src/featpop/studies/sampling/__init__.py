"""How far to undersample, and with which classifier (Zuech, Hancock and Khoshgoftaar, 2021)."""
