"""Guess how to read unknown files. `featpop init` writes each guess down, so a run makes none."""
