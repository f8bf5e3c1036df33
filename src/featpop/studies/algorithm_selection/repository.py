"""Read the study's data sets. The paper calls those that the meta-learner sees the *repository*.

Each data set is a `Sample` whose `attack` marks the positive class. Its columns are in their file's
order, on which the gradient among the meta-features depends.
"""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from sklearn.datasets import load_breast_cancer

from featpop.arrays import Mask, RowIndices
from featpop.data.ingest.layout import ReadSettings
from featpop.data.ingest.stage import ingest
from featpop.data.splitting.samples import Sample, draw_at_most
from featpop.data.store.assemble import assemble
from featpop.data.store.datasets import Datasets, labelled
from featpop.data.store.store import Store
from featpop.errors import InputError, quoted_list
from featpop.io.formats import load_format
from featpop.seeds import seeded_generator
from featpop.studies.algorithm_selection.settings import SUBSETS

FEWEST_ROWS_PER_CLASS = 5
"""With this many rows of each class, the fifth of a data set that is tested holds both classes."""


def slice_traffic(
    store: Store,
    ingested_files: Sequence[Path],
    *,
    normal_labels: Sequence[str],
    max_rows: int,
    seed: int,
) -> list[Sample]:
    """Return nine contiguous slices of `data.files`, followed by the test files as the target.

    The slices have random lengths. Each of the ten samples is cut down to `max_rows` random rows.
    """
    rng = seeded_generator(seed, "subsets")
    relative_ends = np.cumsum(rng.uniform(1, 10, len(SUBSETS)))
    ends = np.rint(relative_ends / relative_ends[-1] * store.training_rows).astype(int)
    # The store holds the test files' rows last, so they are what remains after the ninth slice.
    slices = np.split(np.arange(len(store)), ends)
    slices = [np.sort(draw_at_most(rows, max_rows, rng)) for rows in slices]

    attack_strata = ~Datasets(store, {}, normal_labels).check_labels().normal_strata
    drawn_rows = np.concatenate(slices)
    drawn = _read_in_file_order(store, ingested_files, drawn_rows, attack_strata)
    *subsets, target = (drawn[np.searchsorted(drawn_rows, rows)] for rows in slices)
    if not any(map(has_enough_rows, subsets)):
        _check_classes(subsets[0], "No slice of data.files can be learned from. In the first one")
    _check_classes(target, "data.test_files")
    return [*subsets, target]


def read_data_set(
    config_key: str, table_config: dict[str, Any] | None, max_rows: int | None, seed: int
) -> Sample:
    """Read a table of the config, or the cancer data if `table_config` is None.

    With `max_rows`, a larger data set is cut down to that many random rows. `config_key` seeds this
    draw, and names the table in errors.
    """
    try:
        sample = read_table(**table_config) if table_config else _cancer_data()
    except InputError as error:
        # The reader's messages name keys of `data`, such as `data.drop`.
        raise InputError(
            f"{config_key} cannot be used (read any key of `data` as this table's key of the same"
            f" name): {error}"
        ) from None
    rows = np.arange(len(sample.rows))
    drawn_rows = draw_at_most(rows, max_rows or len(rows), seeded_generator(seed, config_key))
    return sample[np.sort(drawn_rows)]


def _cancer_data() -> Sample:
    """Return Wolberg, Street and Mangasarian's breast cancer data, with malignant as positive."""
    cancer = load_breast_cancer()
    is_malignant = cancer.target_names[cancer.target] == "malignant"
    return Sample.of(cancer.data, is_malignant, cancer.feature_names)


def read_table(
    file: str,
    label: str,
    drop: Sequence[str] = (),
    first_rows: int | None = None,
    complete_rows: bool = False,
    positive: Sequence[str] = (),
) -> Sample:
    """Read a table from a file. The parameters are the keys of a `LabelledTable` in the config.

    Without `positive`, as for a `NewTable`, no row is marked as positive.
    """
    read_settings = ReadSettings(format=load_format("table"), label=label, drop=list(drop))
    with TemporaryDirectory() as folder:
        ingested_file = Path(folder, "ingested.parquet")
        store_folder = Path(folder, "store")
        ingest(Path(file), ingested_file, read_settings)
        assemble([ingested_file], [], store_folder, read_settings)
        store = Store(store_folder)
        if absent := [name for name in positive if not labelled(store, [name]).any()]:
            raise InputError(
                f"{file}: no row has the positive label {absent[0]!r}. The labels are"
                f" {quoted_list(store.strata['label'].unique())}."
            )
        rows = np.arange(len(store))[:first_rows]
        sample = _read_in_file_order(store, [ingested_file], rows, labelled(store, positive))
    if complete_rows:
        sample = sample[np.flatnonzero(~np.isnan(sample.values).any(axis=1))]
        if not len(sample.rows):
            raise InputError(
                f"{file} has no complete row, since every row lacks a number. Turn"
                " `complete_rows` off, or `drop` the columns that have the gaps."
            )
    if positive:
        _check_classes(sample, file)
    return sample


def has_enough_rows(sample: Sample) -> bool:
    """Return whether both classes have enough rows to train and test on."""
    return min(sample.attack.sum(), (~sample.attack).sum()) >= FEWEST_ROWS_PER_CLASS


def _check_classes(sample: Sample, place: str) -> None:
    """Refuse a data set that has too few rows of a class. The message starts with `place`."""
    if not has_enough_rows(sample):
        raise InputError(
            f"{place}: {sample.attack.sum():,} of {len(sample.rows):,} rows are positive, but"
            f" algorithm_selection needs {FEWEST_ROWS_PER_CLASS} rows of each class. Add rows of"
            " the rarer class."
        )


def _read_in_file_order(
    store: Store, ingested_files: Sequence[Path], rows: RowIndices, positive_strata: Mask
) -> Sample:
    """Read these rows at full precision, with the columns in the order of the first file."""
    order = np.argsort([store.files[0].features.index(name) for name in store.features])
    sample = store.sample(rows, positive_strata[store.stratum[rows]], ingested_files)
    return replace(
        sample,
        values=sample.values[:, order],
        features=sample.features[order],
        text=sample.text[order],
    )
