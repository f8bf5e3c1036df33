"""Recommend a learner before trying them all (Chalé, Bastian and Weir, 2020)."""
