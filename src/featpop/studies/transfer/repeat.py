"""The rows of one repeat: those that a detector may learn from, and those that it is tested on.

*Local* rows are those of the network that is left out. *Foreign* rows are those of the others.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from featpop.arrays import FeatureValues, RowIndices
from featpop.data.splitting.holdout import halves
from featpop.data.splitting.samples import draw_at_most
from featpop.data.splitting.splits import NO_SUBSET, Split
from featpop.detection.adaptation import known_attacks
from featpop.detection.adaptation.training import Traffic
from featpop.studies.transfer.networks import Network
from featpop.studies.transfer.settings import Transfer

FEWEST_ROWS_PER_HALF = 10
"""If a split by groups or time leaves fewer rows in a half of an attack, a milder one is taken."""

_TRAINING_SUBSET = 0
_TEST_SUBSET = 1


@dataclass(frozen=True, eq=False)
class ForeignRows:
    """The pooled rows of the networks that a detector is trained on before it meets a new one."""

    attacks: FeatureValues
    normal: Traffic

    @classmethod
    def draw(
        cls, networks: Sequence[Network], max_normal_rows: int, rng: np.random.Generator
    ) -> "ForeignRows":
        """Draw a limited number of rows of each attack, and of each network's normal rows."""
        attacks = [
            network.sample.values[draw_at_most(rows, known_attacks.ROWS, rng)]
            for network in networks
            for rows in network.rows_by_attack().values()
        ]
        normal_by_network = [
            network.traffic(draw_at_most(network.normal_rows, max_normal_rows, rng))
            for network in networks
        ]
        normal = Traffic(
            values=np.concatenate([traffic.values for traffic in normal_by_network]),
            groups=np.concatenate([traffic.groups for traffic in normal_by_network]),
            times=np.concatenate([traffic.times for traffic in normal_by_network]),
        )
        return cls(np.vstack(attacks), normal)


@dataclass(frozen=True, eq=False)
class Repeat:
    """One draw of the foreign rows, and one division of the local rows into training and test."""

    network: Network
    """The network that is left out. The row indices below are positions in its sample."""
    foreign: ForeignRows
    training_normal: RowIndices
    """The local normal rows that a detector may get."""
    training_attacks: dict[str, RowIndices]
    """The rows of each local attack that a detector may get with their label, in random order."""
    test_normal: RowIndices
    test_attacks: dict[str, RowIndices]
    split_kinds: dict[str, str]
    """How each attack was split: by `time`, by `groups`, by `both`, or into random `rows`."""

    @classmethod
    def draw(
        cls,
        network: Network,
        other_networks: Sequence[Network],
        settings: Transfer,
        rng: np.random.Generator,
    ) -> "Repeat":
        """Draw the foreign rows, and cut the local normal rows and each local attack in two."""
        foreign = ForeignRows.draw(other_networks, settings.normal_rows, rng)
        groups, times = network.sample.groups, network.times
        fewest_normal = min(len(network.normal_rows) // 4, settings.normal_rows // 2)
        training_normal, test_normal, _ = halves(
            network.normal_rows, groups, times, fewest_normal, rng
        )
        training_attacks, test_attacks, split_kinds = {}, {}, {}
        for attack, rows in network.rows_by_attack(settings.fewest_rows).items():
            training_rows, test_rows, kind = halves(rows, groups, times, FEWEST_ROWS_PER_HALF, rng)
            training_attacks[attack] = training_rows
            test_attacks[attack] = test_rows
            split_kinds[attack] = kind
        return cls(
            network=network,
            foreign=foreign,
            training_normal=training_normal[: settings.normal_rows],
            training_attacks=training_attacks,
            test_normal=test_normal,
            test_attacks=test_attacks,
            split_kinds=split_kinds,
        )

    def labelled_rows(self, n_labels: int) -> RowIndices:
        """Return the first `n_labels` training rows of each attack, or as many as it has."""
        return np.concatenate([rows[:n_labels] for rows in self.training_attacks.values()])

    def training_rows(self, n_labels: int) -> RowIndices:
        """Return the local normal training rows, followed by `n_labels` rows of each attack."""
        return np.concatenate([self.training_normal, self.labelled_rows(n_labels)])

    def only(self, features: Collection[str]) -> "Repeat":
        """Return the same local and foreign rows with only these features."""
        is_kept = np.isin(self.network.sample.features, list(features))
        normal = replace(self.foreign.normal, values=self.foreign.normal.values[:, is_kept])
        foreign = ForeignRows(self.foreign.attacks[:, is_kept], normal)
        return replace(self, network=self.network.only(features), foreign=foreign)

    def split(self, n_labels: int, **tags: Any) -> Split:
        """Return the split of the local rows that trains on `n_labels` rows of each attack."""
        test_rows = np.concatenate([self.test_normal, *self.test_attacks.values()])
        subsets = np.full(len(self.network.labels), NO_SUBSET, np.int8)
        subsets[self.training_rows(n_labels)] = _TRAINING_SUBSET
        subsets[test_rows] = _TEST_SUBSET
        return Split(subsets, (_TRAINING_SUBSET,), _TEST_SUBSET, {"labels": n_labels} | tags)
