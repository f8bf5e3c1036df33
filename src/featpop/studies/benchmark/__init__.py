"""The benchmark, which compares feature selectors across several networks.

Each selector chooses lists of several sizes on the training rows of each fold. Classifiers are then
trained on those lists, and the selectors are ranked by their results, with one result per network.
"""
