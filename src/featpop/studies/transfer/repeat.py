"""One repeat's rows: what a detector may learn from, and what it is tested on."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from featpop.arrays import FeatureValues, RowIndices
from featpop.data.splitting.holdout import halves
from featpop.data.splitting.samples import draw_at_most
from featpop.data.splitting.splits import NO_SUBSET, Split
from featpop.detection.adaptation import known_attacks as known
from featpop.detection.adaptation.training import Traffic
from featpop.studies.transfer.networks import Network
from featpop.studies.transfer.settings import Transfer

FEWEST_TESTED = 10
"""Of an attack's rows, after a split by groups or time. With fewer, a milder split is taken."""


@dataclass(frozen=True, eq=False)
class Elsewhere:
    """The other networks' rows."""

    attacks: FeatureValues
    normal: Traffic

    @classmethod
    def draw(
        cls, networks: Sequence[Network], normal_rows: int, rng: np.random.Generator
    ) -> "Elsewhere":
        attacks = [
            own.sample.values[draw_at_most(rows, known.ROWS, rng)]
            for own in networks
            for rows in own.attacks().values()
        ]
        each = [vars(own.traffic(draw_at_most(own.normal, normal_rows, rng))) for own in networks]
        normal = {key: np.concatenate([own[key] for own in each]) for key in each[0]}
        return cls(np.vstack(attacks), Traffic(**normal))


@dataclass(frozen=True, eq=False)
class Repeat:
    network: Network
    """The one that is left out."""
    elsewhere: Elsewhere
    normal: RowIndices
    """The local normal rows that a detector may get."""
    labelled: dict[str, RowIndices]
    """Of each attack, the rows that it may get, in random order."""
    tested_normal: RowIndices
    tested: dict[str, RowIndices]
    splits: dict[str, str]
    """Each attack is split by `time`, by `groups`, by `both`, or into random `rows`."""

    @classmethod
    def draw(
        cls,
        network: Network,
        others: Sequence[Network],
        settings: Transfer,
        rng: np.random.Generator,
    ) -> "Repeat":
        elsewhere = Elsewhere.draw(others, settings.normal_rows, rng)
        enough = min(len(network.normal) // 4, settings.normal_rows // 2)
        units = network.sample.groups, network.times
        normal, tested_normal, _ = halves(network.normal, *units, enough, rng)
        attacks = network.attacks(settings.fewest_rows).items()
        sides = {name: halves(rows, *units, FEWEST_TESTED, rng) for name, rows in attacks}
        labelled = {name: learns for name, (learns, _, _) in sides.items()}
        tested = {name: tests for name, (_, tests, _) in sides.items()}
        splits = {name: kind for name, (_, _, kind) in sides.items()}
        return cls(
            network,
            elsewhere,
            normal[: settings.normal_rows],
            labelled,
            tested_normal,
            tested,
            splits,
        )

    def first(self, labels: int) -> RowIndices:
        """This many labelled rows of each attack, or as many as it has."""
        return np.concatenate([rows[:labels] for rows in self.labelled.values()])

    def only(self, features: Collection[str]) -> "Repeat":
        kept, normal = np.isin(self.network.sample.features, list(features)), self.elsewhere.normal
        normal = replace(normal, values=normal.values[:, kept])
        elsewhere = Elsewhere(self.elsewhere.attacks[:, kept], normal)
        return replace(self, network=self.network.only(features), elsewhere=elsewhere)

    def split(self, labels: int, **facts: Any) -> Split:
        """The local normal rows train, with this many rows of each attack."""
        parts = np.full(len(self.network.labels), NO_SUBSET, np.int8)
        parts[np.concatenate([self.normal, self.first(labels)])] = 0
        parts[np.concatenate([self.tested_normal, *self.tested.values()])] = 1
        return Split(parts, (0,), 1, {"labels": labels} | facts)
