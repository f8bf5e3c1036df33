"""The algorithm selection study, which docs/algorithm-selection.md explains.

It recommends a learner for a data set before any is trained, after Chalé, Bastian and Weir (2020).
"""
