"""The study `sampling`: how far to undersample the training rows, and with which classifier.

It follows Zuech, Hancock and Khoshgoftaar (2021), and docs/sampling.md explains it. Its stages lie
in `reach`, `evaluation`, `statistics` and `findings`, and run in that order.

In this package, a *pair* is one classifier at one class ratio. The *mildest* ratio is the one that
discards the fewest rows.
"""
