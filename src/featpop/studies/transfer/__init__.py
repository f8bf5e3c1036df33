"""The study across networks, which docs/transfer.md explains.

It asks which features hold on every network, and what a detector needs from a network that is new.
"""
