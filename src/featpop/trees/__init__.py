"""Represent the trees of any library as plain arrays, and score rows with compiled code."""
