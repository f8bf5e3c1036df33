"""Examine the columns of surveyed files, both for `featpop init` and for the report of a run."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

from featpop.data.ingest.labelling import with_incidents
from featpop.data.ingest.layout import ColumnLayout, ReadSettings
from featpop.data.splitting.samples import Sample
from featpop.data.store.store import Store
from featpop.errors import InputError
from featpop.guess.columns import (
    PLAIN_FEATURE,
    ColumnRoles,
    as_configured,
    guessed_roles,
    stated_roles,
)
from featpop.guess.roles import ColumnRole, Role, doubt
from featpop.guess.survey import Survey, survey
from featpop.guess.values import MIN_ROWS
from featpop.io.formats import Format
from featpop.io.labels.incidents import Incidents, Matches
from featpop.io.names import label_key
from featpop.io.source import source_from_batches
from featpop.seeds import seeded_generator
from featpop.selection.rankers.giveaway import GIVEAWAY_ACCURACY, accuracy_alone


def examine(surveyed: Survey, file_format: Format, normal: Collection[str]) -> ColumnRoles:
    """Return the role of each surveyed column that the format does not list as a feature.

    The format's own features are trusted, and are among the result only if they look damaged.
    """
    unknown = surveyed.sample[
        [name for name in surveyed.sample if name not in file_format.features]
    ]
    roles = guessed_roles(unknown, surveyed.row_facts(normal))
    plain_features = [name for name in roles if roles[name] == PLAIN_FEATURE]
    for name, accuracy in giveaway_accuracies(unknown[plain_features], normal).items():
        roles[name] = doubt(f"it alone gives the label of {accuracy:.0%} of the rows")
    for name in unknown.select_dtypes(exclude="number") if file_format.numeric else ():
        if roles[name].role == Role.FEATURE:
            roles[name] = ColumnRole(Role.UNUSED, "it holds text, and the format has only numbers")
    for census in surveyed.files.values():
        for name, summary in census.summaries.items():
            if summary.damaged_number:
                reason = f"its numbers look damaged, as by a spreadsheet: {summary.damaged_number}"
                roles[name] = ColumnRole(Role.UNUSED, reason)
    return roles


def giveaway_accuracies(sample: pd.DataFrame, normal: Collection[str]) -> dict[str, float]:
    """Return the columns that alone nearly tell normal rows from attacks, each with its accuracy.

    Without normal labels, each label is set against the rest, and the lowest accuracy counts.
    """
    if sample.columns.empty:
        return {}
    columns = [sample[name] for name in sample]
    values = np.column_stack(
        [column if is_numeric_dtype(column) else column.factorize()[0] for column in columns]
    ).astype(float)
    classes = [normal] if normal else [[label] for label in sample.index.unique()]
    rng = seeded_generator(0, "suspects")
    accuracies_by_class = [
        accuracy_alone(Sample.of(values, in_class).balanced(rng, 2000), rng)
        for in_class in map(sample.index.isin, classes)
        if min(in_class.sum(), (~in_class).sum()) >= MIN_ROWS
    ]
    lowest = np.min(accuracies_by_class, axis=0) if accuracies_by_class else 0.0
    accuracies = pd.Series(lowest, sample.columns)
    return dict(accuracies[accuracies >= GIVEAWAY_ACCURACY])


def column_roles(stores: Sequence[Store], networks: Mapping[str, dict[str, Any]]) -> pd.DataFrame:
    """Return the table of column roles of a run, with a row for each column of each network.

    `networks` has an entry for each store: its `read_settings`, `incidents` and `timezone`, by the
    network's name. That name is empty for the config's section `data`.
    """
    rows = []
    for store, (network, keys) in zip(stores, networks.items(), strict=True):
        incidents = keys["incidents"] and Incidents(Path(keys["incidents"]), keys["timezone"])
        read_settings = ReadSettings(**keys["read_settings"])
        for name, column in _roles_in_run(store, read_settings, incidents):
            rows.append((network, name, column.role.value, column.reason, column.in_doubt))
    return pd.DataFrame(rows, columns=["network", "column", "role", "reason", "in_doubt"])


def _roles_in_run(
    store: Store, read_settings: ReadSettings, incidents: Incidents | None
) -> Iterator[tuple[str, ColumnRole]]:
    """Yield each column of a store's first file with its role. The config overrules any guess."""
    first_file = store.files[0]
    header = [first_file.label, *first_file.left_out, *first_file.features]
    layout = ColumnLayout.of(
        source_from_batches(Path(first_file.file), header, list), read_settings
    )
    roles = stated_roles(layout, read_settings)
    if unexplained := [name for name in layout.at if name not in roles]:
        # The columns of packets are featpop's own, so there is nothing to examine.
        are_packets = read_settings.format.container == "capture"
        guessed = (
            {} if are_packets else _examine_again(store, read_settings, incidents, unexplained)
        )
        for name in unexplained:
            is_feature = name in layout.features
            roles[name] = as_configured(guessed.get(name, PLAIN_FEATURE), is_feature)
    for name in layout.at:
        is_constant = name in store.constant
        yield name, ColumnRole(Role.UNUSED, "it is constant") if is_constant else roles[name]


def _examine_again(
    store: Store, read_settings: ReadSettings, incidents: Incidents | None, columns: list[str]
) -> ColumnRoles:
    """Survey these columns in the raw files of a store, and return their guessed roles."""
    sources = [read_settings.open(Path(ingested.file)) for ingested in store.files]
    if incidents:
        sources = [
            with_incidents(source, read_settings, incidents, Matches()) for source in sources
        ]
    others = [name for name in store.files[0].features if name not in columns]
    try:
        surveyed = survey(sources, read_settings.model_copy(update={"drop": others, "keep": []}))
    except InputError:  # A column may have been dropped because it cannot be read.
        surveyed = survey(sources, read_settings)
    normal_keys = set(map(label_key, read_settings.normal))
    normal = [label for label in surveyed.rows if label_key(label) in normal_keys]
    return examine(surveyed, read_settings.format, normal)
