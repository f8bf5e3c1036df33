"""One repeat's rows: what a detector may learn from, and what it is tested on."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from featpop.data.groups import are_known
from featpop.data.protocols import GAP
from featpop.data.sampling import Rows, Values, at_most
from featpop.data.splits import NO_PART, Split
from featpop.models import known
from featpop.models.adaptation import Traffic
from featpop.studies.transfer.networks import Network
from featpop.studies.transfer.settings import Transfer

FEWEST_TESTED = 10
"""Of an attack's rows, after a split by groups or time. With fewer, a milder split is taken."""


@dataclass(frozen=True, eq=False)
class Elsewhere:
    """The other networks' rows."""

    attacks: Values
    normal: Traffic

    @classmethod
    def draw(
        cls, networks: Sequence[Network], normal_rows: int, rng: np.random.Generator
    ) -> "Elsewhere":
        attacks = [
            own.sample.values[at_most(rows, known.ROWS, rng)]
            for own in networks
            for rows in own.attacks().values()
        ]
        each = [vars(own.traffic(at_most(own.normal, normal_rows, rng))) for own in networks]
        normal = {key: np.concatenate([own[key] for own in each]) for key in each[0]}
        return cls(np.vstack(attacks), Traffic(**normal))


@dataclass(frozen=True, eq=False)
class Repeat:
    network: Network
    """The one that is left out."""
    elsewhere: Elsewhere
    normal: Rows
    """The local normal rows that a detector may get."""
    labelled: dict[str, Rows]
    """Of each attack, the rows that it may get, in random order."""
    tested_normal: Rows
    tested: dict[str, Rows]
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
        normal, tested_normal, _ = halves(network, network.normal, enough, rng)
        attacks = network.attacks(settings.fewest_rows).items()
        sides = {name: halves(network, rows, FEWEST_TESTED, rng) for name, rows in attacks}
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

    def first(self, labels: int) -> Rows:
        """This many labelled rows of each attack, or as many as it has."""
        return np.concatenate([rows[:labels] for rows in self.labelled.values()])

    def only(self, features: Collection[str]) -> "Repeat":
        kept, normal = np.isin(self.network.sample.features, list(features)), self.elsewhere.normal
        normal = replace(normal, values=normal.values[:, kept])
        elsewhere = Elsewhere(self.elsewhere.attacks[:, kept], normal)
        return replace(self, network=self.network.only(features), elsewhere=elsewhere)

    def split(self, labels: int, **facts: Any) -> Split:
        """The local normal rows train, with this many rows of each attack."""
        parts = np.full(len(self.network.labels), NO_PART, np.int8)
        parts[np.concatenate([self.normal, self.first(labels)])] = 0
        parts[np.concatenate([self.tested_normal, *self.tested.values()])] = 1
        return Split(parts, (0,), 1, {"labels": labels} | facts)


def halves(
    network: Network, rows: Rows, enough: int, rng: np.random.Generator
) -> tuple[Rows, Rows, str]:
    """Rows to learn from and rows to test on, in random order, and the kind of that split.

    The test rows are later and of other groups, or else one of the two, or else any: the first of
    these that leaves `enough` rows on both sides.
    """
    rows = rng.permutation(rows)
    times, groups = network.times[rows], network.sample.groups[rows]
    at_random, ways = np.arange(len(rows)) < len(rows) // 2, {}
    if are_known(times):
        middle, after_gap = np.nanquantile(times, [0.5, 0.5 + GAP / 2])
        ways["time"] = times <= middle, times > after_gap
    if are_known(groups):
        distinct = rng.permutation(np.unique(groups))
        learns = np.isin(groups, distinct[: len(distinct) // 2])
        both = {"both": (ways["time"][0] & learns, ways["time"][1] & ~learns)} if ways else {}
        ways = both | ways | {"groups": (learns, ~learns)}
    for kind, (learns, tests) in ways.items():
        if min(learns.sum(), tests.sum()) >= enough:
            return rows[learns], rows[tests], kind
    return rows[at_random], rows[~at_random], "rows"
