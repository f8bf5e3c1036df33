# The helper functions of the rules in transfer.smk.


def files_of_other_networks(pattern, left_out):
    """Return this file of every network except the one that is left out."""
    return expand(pattern, network=[network for network in NETWORKS if network != left_out])
