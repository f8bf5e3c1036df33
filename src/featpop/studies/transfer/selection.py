"""Popularity in three dimensions: among rankers, among a network's attacks, and among networks."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np
import pandas as pd
from scipy.stats import ks_2samp

from featpop.components import Component
from featpop.data.splitting.samples import fill_missing
from featpop.seeds import seeded_generator
from featpop.selection.pools import ALL, Pool
from featpop.selection.select import Selection
from featpop.selection.shortlist import eliminate
from featpop.studies.transfer.networks import Network
from featpop.studies.transfer.settings import Transfer

MAX_ROWS = 1000
"""Of each class, in the samples that rankers see."""


def vote(network: Network, settings: Transfer, seed: int) -> pd.DataFrame:
    """For each attack, the features that beat chance and that most rankers list."""
    top_n, rankers = settings.listed(len(network.sample.features)), settings.rankers
    selection = Selection(_pools(network, settings, seed), list(map(Component.of, rankers)), top_n)
    agreed = selection.agreement(fst_a=len(rankers) // 2 + 1)
    agreed = agreed.rename(columns={"dataset": "attack"}).assign(network=network.name)
    return agreed[["network", "attack", "feature", "votes"]]


def shortlist(
    networks: Sequence[Network], votes: pd.DataFrame, settings: Transfer, seed: int
) -> pd.DataFrame:
    """Backward elimination, from the features that the most networks have voted for."""
    support = votes.groupby("feature")["network"].nunique()
    needed = support.nlargest(settings.shortlist_size).min()
    samples = [pool.distinct(ALL) for own in networks for pool in _pools(own, settings, seed)]
    candidates = list(support.index[support >= needed])
    order, kept = eliminate(
        samples, candidates, settings.shortlist_size, seeded_generator(seed, "eliminate")
    )
    return pd.DataFrame({"feature": pd.array(order[:kept], "str"), "position": 1 + np.arange(kept)})


def popularity(
    networks: Sequence[Network], votes: pd.DataFrame, settings: Transfer
) -> pd.DataFrame:
    """Feature x network: the share of its attacks that voted for it, and how normal rows differ.

    `distance` is Kolmogorov and Smirnov's to the network whose normal rows lie farthest off.
    """
    features = networks[0].preparation.names
    normal = [fill_missing(network.sample.values[network.normal]) for network in networks]
    distance = np.zeros((len(networks), len(features)))
    for pair in map(list, combinations(range(len(networks)), 2)):
        found = ks_2samp(normal[pair[0]], normal[pair[1]], method="asymp").statistic
        distance[pair] = np.maximum(distance[pair], found)
    tables = []
    for network, own in zip(networks, distance, strict=True):
        chosen = votes["feature"][votes["network"] == network.name].value_counts()
        share = chosen.reindex(features, fill_value=0) / len(network.attacks(settings.fewest_rows))
        found = {"feature": features, "network": network.name, "share": share.to_numpy()}
        tables.append(pd.DataFrame(found | {"distance": own}))
    return pd.concat(tables, ignore_index=True)


def _pools(network: Network, settings: Transfer, seed: int) -> list[Pool]:
    sample, times = network.sample, network.times
    return [
        Pool.draw(name, rows, network.normal, sample.__getitem__, seed, MAX_ROWS, times)
        for name, rows in network.attacks(settings.fewest_rows).items()
    ]
