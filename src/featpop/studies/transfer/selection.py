"""Select features by three votes: among rankers, among a network's attacks, and among networks."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.stats import ks_2samp

from featpop.components import Component
from featpop.data.splitting.samples import fill_missing
from featpop.seeds import seeded_generator
from featpop.selection.pools import ALL, Pool
from featpop.selection.select import Selection
from featpop.selection.shortlist import eliminate
from featpop.studies.transfer.networks import Network
from featpop.studies.transfer.settings import Transfer

MAX_ROWS_PER_CLASS = 1000
"""The largest number of attack rows, and of normal rows, in a sample that a ranker sees."""


def vote(network: Network, settings: Transfer, seed: int) -> pd.DataFrame:
    """Return, for each attack, the features that beat chance and that most rankers list.

    The result has a row for each such attack and feature, with the number of rankers' `votes`.
    """
    rankers = [Component.of(ranker) for ranker in settings.rankers]
    top_n = settings.ranker_list_length(len(network.sample.features))
    selection = Selection(_draw_pools(network, settings, seed), rankers, top_n)
    majority = len(rankers) // 2 + 1
    agreed = selection.agreement(fst_a=majority)
    agreed = agreed.rename(columns={"dataset": "attack"}).assign(network=network.name)
    return agreed[["network", "attack", "feature", "votes"]]


def select_shortlist(
    networks: Sequence[Network], votes: pd.DataFrame, settings: Transfer, seed: int
) -> pd.DataFrame:
    """Select the shortlist by backward elimination, and return each `feature` with its `position`.

    Elimination starts from the `shortlist_size` features that the most networks voted for, and
    from all that tie with the last of them.
    """
    n_networks = votes.groupby("feature")["network"].nunique()
    fewest_networks = n_networks.nlargest(settings.shortlist_size).min()
    starting_features = list(n_networks.index[n_networks >= fewest_networks])
    samples = [
        pool.distinct(ALL) for network in networks for pool in _draw_pools(network, settings, seed)
    ]
    rng = seeded_generator(seed, "eliminate")
    best_first, n_kept = eliminate(samples, starting_features, settings.shortlist_size, rng)
    return pd.DataFrame(
        {"feature": pd.array(best_first[:n_kept], "str"), "position": 1 + np.arange(n_kept)}
    )


def feature_popularity(
    networks: Sequence[Network], votes: pd.DataFrame, settings: Transfer
) -> pd.DataFrame:
    """Return a row for each feature and network, with its `share` and `distance`.

    `share` is the share of the network's attacks that voted for the feature. `distance` says how
    much the network's normal rows differ in the feature from those of the least similar network.
    """
    features = networks[0].preparation.names
    tables = []
    for network, distances in zip(networks, _largest_distances(networks), strict=True):
        n_votes = votes["feature"][votes["network"] == network.name].value_counts()
        n_attacks = len(network.rows_by_attack(settings.fewest_rows))
        shares = n_votes.reindex(features, fill_value=0) / n_attacks
        columns = {
            "feature": features,
            "network": network.name,
            "share": shares.to_numpy(),
            "distance": distances,
        }
        tables.append(pd.DataFrame(columns))
    return pd.concat(tables, ignore_index=True)


def _largest_distances(networks: Sequence[Network]) -> NDArray[np.float64]:
    """Return, by network and feature, the largest distance to another network's normal rows.

    The distance is the Kolmogorov-Smirnov statistic, which lies between 0 and 1.
    """
    normal = [fill_missing(network.sample.values[network.normal_rows]) for network in networks]
    largest = np.zeros((len(networks), len(networks[0].preparation.names)))
    for first, second in combinations(range(len(networks)), 2):
        distances = ks_2samp(normal[first], normal[second], method="asymp").statistic
        largest[[first, second]] = np.maximum(largest[[first, second]], distances)
    return largest


def _draw_pools(network: Network, settings: Transfer, seed: int) -> list[Pool]:
    """Draw a pool for each of the network's attacks that has enough rows to be ranked."""
    take_rows = network.sample.__getitem__
    normal_rows = network.normal_rows
    return [
        Pool.draw(attack, rows, normal_rows, take_rows, seed, MAX_ROWS_PER_CLASS, network.times)
        for attack, rows in network.rows_by_attack(settings.fewest_rows).items()
    ]
