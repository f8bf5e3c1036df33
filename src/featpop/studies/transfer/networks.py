"""A bounded sample of each network, in the features that all of them share."""

import json
from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from featpop.arrays import RowIndices, Times
from featpop.data.ingest.layout import ReadSettings
from featpop.data.ingest.preparation import Feature, Preparation
from featpop.data.splitting.samples import Sample, draw_at_most
from featpop.data.store.datasets import Datasets
from featpop.data.store.store import Store
from featpop.detection.adaptation.training import Traffic, rows_needed
from featpop.errors import InputError, quoted_list
from featpop.io.names import label_key
from featpop.seeds import seeded_generator
from featpop.studies.transfer.matching import Match, matches
from featpop.studies.transfer.settings import Transfer

ATTACK_ROWS, TESTED_NORMAL_ROWS = 4000, 20_000


@dataclass(frozen=True, eq=False)
class Network:
    name: str
    preparation: Preparation
    sample: Sample
    times: Times
    labels: NDArray[np.str_]
    """Each attack row's attack."""

    @property
    def normal(self) -> RowIndices:
        return np.flatnonzero(~self.sample.attack)

    def attacks(self, fewest_rows: int = 1) -> dict[str, RowIndices]:
        names = dict.fromkeys(self.labels[self.sample.attack].tolist())
        rows = {name: np.flatnonzero(self.sample.attack & (self.labels == name)) for name in names}
        return {name: own for name, own in rows.items() if len(own) >= fewest_rows}

    def traffic(self, rows: RowIndices) -> Traffic:
        return Traffic(self.sample.values[rows], self.sample.groups[rows], self.times[rows])

    def only(self, features: Collection[str]) -> "Network":
        sample = self.sample.only(features)
        return replace(self, preparation=self.preparation.only(features), sample=sample)

    def save(self, path: Path) -> None:
        facts = json.dumps([self.name, list(map(asdict, self.preparation.features))])
        np.savez(path, facts=facts, times=self.times, labels=self.labels, **vars(self.sample))

    @classmethod
    def load(cls, path: Path) -> "Network":
        with np.load(path) as file:
            arrays = dict(file)
        name, features = json.loads(arrays.pop("facts").item())
        times, labels = arrays.pop("times"), arrays.pop("labels")
        preparation = Preparation([Feature(**own) for own in features])
        return cls(name, preparation, Sample(**arrays), times, labels)


def draw_networks(
    stores: Sequence[Store], sections: Mapping[str, Any], settings: Transfer, seed: int
) -> dict[str, Any]:
    """The networks, their attacks' sizes, and each shared feature's column in each of them."""
    shared = matches(
        stores, [ReadSettings(**own["read_settings"]).format for own in sections.values()]
    )
    networks, sizes = [], []
    for at, (store, (name, own)) in enumerate(zip(stores, sections.items(), strict=True)):
        datasets = _datasets(name, store, own["datasets"], own["read_settings"]["normal"])
        networks.append(
            _drawn(name, at, datasets, shared, settings, seeded_generator(seed, "network", name))
        )
        for attack, dataset in datasets.within().items():
            sizes.append((name, attack, len(dataset.attack_rows), len(dataset.normal_rows)))
    values = pd.DataFrame(np.vstack([network.sample.values for network in networks]))
    if not (shared := [match for match, n in zip(shared, values.nunique(), strict=True) if n > 1]):
        raise InputError(
            f"The networks {quoted_list(sections)} share no feature that varies. Features match by name"
            " and meaning, or by a format's `quantities`."
        )
    columns = [
        (match.feature.name, name, *column, stores[0].meaning(match.feature.name))
        for match in shared
        for name, column in zip(sections, match.columns, strict=True)
    ]
    about = ["network", "attack", "rows", "normal_rows"]
    table = pd.DataFrame(columns, columns=["feature", "network", "column", "factor", "meaning"])
    return {
        "networks": [own.only([match.feature.name for match in shared]) for own in networks],
        "attacks": pd.DataFrame(sizes, columns=about),
        "columns": table.assign(trait=table["feature"].isin(stores[0].traits())),
    }


def _datasets(
    name: str, store: Store, attacks: Mapping[str, Sequence[str]], normal: Sequence[str]
) -> Datasets:
    """Unless the config names attacks, each label that is not normal is one."""
    labels = sorted(store.strata["label"][~store.strata["also_normal"]].unique())
    every = {own: [own] for own in labels if label_key(own) not in map(label_key, normal)}
    try:
        return Datasets(store, attacks or every, normal).check_labels()
    except InputError as error:
        raise InputError(f"networks.{name}: {str(error).removeprefix('data.')}") from None


def _drawn(
    name: str,
    number: int,
    datasets: Datasets,
    shared: Sequence[Match],
    settings: Transfer,
    rng: np.random.Generator,
) -> Network:
    store, attacks = datasets.store, datasets.within()
    normal = store.rows(datasets.normal_strata)
    if not any(len(dataset.attack_rows) >= settings.fewest_rows for dataset in attacks.values()):
        raise InputError(
            f"networks.{name} has no attack with {settings.fewest_rows} rows. Add rows, or lower"
            " transfer.fewest_rows."
        )
    needed = rows_needed(settings.false_alarms)
    if min(len(normal) // 2, settings.normal_rows) < needed:
        raise InputError(
            f"{100 * settings.false_alarms:.3g}% false alarms need {needed:,} normal rows to adapt"
            f" on, and as many to test. networks.{name} has {len(normal):,}, and"
            f" transfer.normal_rows is {settings.normal_rows:,}."
        )
    drawn = [draw_at_most(normal, 2 * max(settings.normal_rows, TESTED_NORMAL_ROWS), rng)]
    drawn += [draw_at_most(dataset.attack_rows, ATTACK_ROWS, rng) for dataset in attacks.values()]
    rows, labels = np.concatenate(drawn), np.repeat(["", *attacks], list(map(len, drawn)))
    rows, first = np.unique(rows, return_index=True)
    stored, preparation = store.take(rows), Preparation([match.feature for match in shared])
    values = np.array([match.values(number, store, stored) for match in shared], np.float32)
    values = values.reshape(len(shared), len(rows)).T
    sample = Sample.of(values, first >= len(drawn[0]), preparation.names, preparation.text)
    sample = replace(sample, groups=store.groups[rows])
    return Network(name, preparation, sample, store.times[rows], labels[first])
