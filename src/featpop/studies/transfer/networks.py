"""Draw a sample of bounded size from each network, in the features that all networks share."""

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
from featpop.studies.transfer.matching import SharedFeature, match_features
from featpop.studies.transfer.settings import Transfer

MAX_ATTACK_ROWS = 4000
"""The largest number of rows that are drawn of each attack of a network."""
TESTED_NORMAL_ROWS = 20_000
"""The number of normal rows to test on. At least twice as many are drawn, if the network has them.

The reason is that each repeat sets about half of the rows aside for training.
"""
CALIBRATION_ONE_IN = 3
"""The controls that have no out-of-bag scores hold out one in this many normal rows."""


@dataclass(frozen=True, eq=False)
class Network:
    """The rows that were drawn from one network. Its row indices are positions in `sample`."""

    name: str
    preparation: Preparation
    """The shared features, which are the same for all networks."""
    sample: Sample
    times: Times
    labels: NDArray[np.str_]
    """The name of each row's attack. A normal row has the empty string."""

    @property
    def normal_rows(self) -> RowIndices:
        """The indices of the normal rows."""
        return np.flatnonzero(~self.sample.attack)

    def rows_by_attack(self, fewest_rows: int = 1) -> dict[str, RowIndices]:
        """Return the row indices of each attack that has at least `fewest_rows` rows."""
        is_attack = self.sample.attack
        attacks = dict.fromkeys(self.labels[is_attack].tolist())
        indices = {name: np.flatnonzero(is_attack & (self.labels == name)) for name in attacks}
        return {name: rows for name, rows in indices.items() if len(rows) >= fewest_rows}

    def traffic(self, rows: RowIndices) -> Traffic:
        """Return the values, groups and times of these rows."""
        return Traffic(self.sample.values[rows], self.sample.groups[rows], self.times[rows])

    def only(self, features: Collection[str]) -> "Network":
        """Return the same rows with only these features."""
        sample = self.sample.only(features)
        return replace(self, preparation=self.preparation.only(features), sample=sample)

    def save(self, path: Path) -> None:
        """Write the network to an `.npz` file."""
        features = [asdict(feature) for feature in self.preparation.features]
        description = json.dumps([self.name, features])
        np.savez(
            path, description=description, times=self.times, labels=self.labels, **vars(self.sample)
        )

    @classmethod
    def load(cls, path: Path) -> "Network":
        """Read a network that `save` wrote."""
        with np.load(path) as file:
            arrays = dict(file)
        name, features = json.loads(arrays.pop("description").item())
        times = arrays.pop("times")
        labels = arrays.pop("labels")
        preparation = Preparation([Feature(**fields) for fields in features])
        return cls(name, preparation, Sample(**arrays), times, labels)


def draw_networks(
    stores: Sequence[Store], network_configs: Mapping[str, Any], settings: Transfer, seed: int
) -> dict[str, Any]:
    """Match the features that all networks share, and draw each network's rows.

    `network_configs` holds each network's `read_settings` and `datasets` under its name, in the
    order of `stores`.

    Returns
    -------
    networks : list of Network
        The drawn rows, in the shared features that have more than one value.
    attacks : DataFrame
        A row for each attack of each network, with its numbers of attack rows and normal rows
        before any were drawn.
    columns : DataFrame
        A row for each feature and network, with the column that holds the feature there.
    """
    formats = [
        ReadSettings(**config["read_settings"]).format for config in network_configs.values()
    ]
    shared_features = match_features(stores, formats)

    networks = []
    attack_sizes = []
    for index, (name, store) in enumerate(zip(network_configs, stores, strict=True)):
        config = network_configs[name]
        datasets = _datasets(name, store, config["datasets"], config["read_settings"]["normal"])
        rng = seeded_generator(seed, "network", name)
        networks.append(_draw_network(name, index, datasets, shared_features, settings, rng))
        for attack, dataset in datasets.within().items():
            attack_sizes.append((name, attack, len(dataset.attack_rows), len(dataset.normal_rows)))

    varying_features = _varying_features(shared_features, networks)
    feature_names = [shared.feature.name for shared in varying_features]
    return {
        "networks": [network.only(feature_names) for network in networks],
        "attacks": pd.DataFrame(attack_sizes, columns=["network", "attack", "rows", "normal_rows"]),
        "columns": _columns_table(varying_features, list(network_configs), stores[0]),
    }


def _datasets(
    name: str, store: Store, attacks: Mapping[str, Sequence[str]], normal_labels: Sequence[str]
) -> Datasets:
    """Return a network's datasets. If the config names no attacks, each attack label is one."""
    if not attacks:
        labels = sorted(store.strata["label"][~store.strata["also_normal"]].unique())
        normal_keys = {label_key(label) for label in normal_labels}
        attacks = {label: [label] for label in labels if label_key(label) not in normal_keys}
    try:
        return Datasets(store, attacks, normal_labels).check_labels()
    except InputError as error:
        raise InputError(f"networks.{name}: {str(error).removeprefix('data.')}") from None


def _draw_network(
    name: str,
    network_index: int,
    datasets: Datasets,
    shared_features: Sequence[SharedFeature],
    settings: Transfer,
    rng: np.random.Generator,
) -> Network:
    """Draw normal rows and rows of each attack, and convert them to the shared features."""
    store = datasets.store
    normal_rows = store.rows(datasets.normal_strata)
    attack_rows = {attack: dataset.attack_rows for attack, dataset in datasets.within().items()}
    _check_enough_rows(name, normal_rows, attack_rows, settings)

    drawn_normal = draw_at_most(normal_rows, 2 * max(settings.normal_rows, TESTED_NORMAL_ROWS), rng)
    drawn_attacks = [draw_at_most(rows, MAX_ATTACK_ROWS, rng) for rows in attack_rows.values()]
    drawn = [drawn_normal, *drawn_attacks]
    labels = np.repeat(["", *attack_rows], [len(rows) for rows in drawn])
    # Two attacks may share a label. A row that was drawn for both counts for the first.
    rows, first_occurrence = np.unique(np.concatenate(drawn), return_index=True)
    is_attack = first_occurrence >= len(drawn_normal)

    stored_values = store.take(rows)
    columns = [shared.values(network_index, store, stored_values) for shared in shared_features]
    # The explicit shape keeps the array two-dimensional even if no feature is shared.
    values = np.array(columns, np.float32).reshape(len(shared_features), len(rows)).T
    preparation = Preparation([shared.feature for shared in shared_features])
    sample = Sample.of(values, is_attack, preparation.names, preparation.text)
    sample = replace(sample, groups=store.groups[rows])
    return Network(name, preparation, sample, store.times[rows], labels[first_occurrence])


def _check_enough_rows(
    name: str, normal_rows: RowIndices, attack_rows: Mapping[str, RowIndices], settings: Transfer
) -> None:
    """Refuse a network that has no attack to test, or too few normal rows for a threshold."""
    if not any(len(rows) >= settings.fewest_rows for rows in attack_rows.values()):
        raise InputError(
            f"networks.{name} has no attack with at least {settings.fewest_rows} rows. Add rows, or"
            " lower transfer.fewest_rows."
        )
    # Some controls set their threshold on only a part of the normal rows.
    needed = CALIBRATION_ONE_IN * rows_needed(settings.false_alarms)
    if min(len(normal_rows) // 2, settings.normal_rows) < needed:
        raise InputError(
            f"{100 * settings.false_alarms:.3g}% false alarms need {needed:,} normal rows to adapt"
            f" on, and as many to test on. networks.{name} has {len(normal_rows):,} normal rows,"
            f" and transfer.normal_rows is {settings.normal_rows:,}. Raise the number that is too"
            " low, or raise transfer.false_alarms."
        )


def _varying_features(
    shared_features: Sequence[SharedFeature], networks: Sequence[Network]
) -> list[SharedFeature]:
    """Return the features that have more than one value in all networks' rows together."""
    values = pd.DataFrame(np.vstack([network.sample.values for network in networks]))
    value_counts = zip(shared_features, values.nunique(), strict=True)
    varying = [shared for shared, n_values in value_counts if n_values > 1]
    if not varying:
        raise InputError(
            f"The networks {quoted_list(network.name for network in networks)} share no feature"
            " that varies. Two columns are one feature only if they have the same name and"
            " meaning, or if their formats list them as the same of their `quantities`. Check"
            " each network's `format`."
        )
    return varying


def _columns_table(
    shared_features: Sequence[SharedFeature], network_names: Sequence[str], first_store: Store
) -> pd.DataFrame:
    """Return each feature's column in each network, its meaning, and whether it is a trait."""
    rows = []
    for shared in shared_features:
        feature = shared.feature.name
        meaning = first_store.meaning(feature)
        for network, column in zip(network_names, shared.columns, strict=True):
            rows.append((feature, network, column.name, column.factor, meaning))
    table = pd.DataFrame(rows, columns=["feature", "network", "column", "factor", "meaning"])
    return table.assign(trait=table["feature"].isin(first_store.traits()))
