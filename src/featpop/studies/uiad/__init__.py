"""UIAD: two stages against attacks never seen (Kamarudin, Maple, Watson and Safa, 2017)."""
