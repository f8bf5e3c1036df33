"""The study's data sets, each a sample with its columns in the file's order."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.datasets import load_breast_cancer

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

FEWEST_ROWS = 5
"""Of each class, so that a fifth of the rows has both."""


def traffic(
    store: Store,
    parts: Sequence[Path],
    *,
    normal: Sequence[str],
    max_rows: int,
    seed: int,
) -> list[Sample]:
    """Cut `data.files` into nine runs of rows, of random lengths. The test files come last."""
    rng, size = seeded_generator(seed, "subsets"), store.training_rows
    ends = np.cumsum(rng.uniform(1, 10, len(SUBSETS)))
    stretches = np.split(np.arange(len(store)), np.rint(ends / ends[-1] * size).astype(int))
    stretches = [np.sort(draw_at_most(rows, max_rows, rng)) for rows in stretches]
    attack, every = (
        ~Datasets(store, {}, normal).check_labels().normal_strata,
        np.concatenate(stretches),
    )
    whole = _in_order(store, parts, every, attack)
    *subsets, target = (whole[np.searchsorted(every, rows)] for rows in stretches)
    _check_classes(max(subsets, key=usable), "A ninth of data.files")
    _check_classes(target, "data.test_files")
    return [*subsets, target]


def data_set(key: str, source: dict[str, Any] | None, max_rows: int | None, seed: int) -> Sample:
    """The `table` that the config has under this key or, without a source, the cancer data."""
    try:
        sample = table(**source) if source else cancer()
    except InputError as error:
        raise InputError(f"{key}, which has keys like those of data: {error}") from None
    rows = np.arange(len(sample.rows))
    return sample[np.sort(draw_at_most(rows, max_rows or len(rows), seeded_generator(seed, key)))]


def cancer() -> Sample:
    """Wolberg, Street and Mangasarian's breast cancer data. Malignant is the positive class."""
    data = load_breast_cancer()
    malignant = data.target_names[data.target] == "malignant"
    return Sample.of(data.data, malignant, data.feature_names)


def table(
    file: str,
    label: str,
    drop: Sequence[str] = (),
    first_rows: int | None = None,
    complete_rows: bool = False,
    positive: Sequence[str] = (),
) -> Sample:
    with TemporaryDirectory() as folder:
        part, read_settings = (
            Path(folder, "part.parquet"),
            ReadSettings(format=load_format("table"), label=label, drop=list(drop)),
        )
        ingest(Path(file), part, read_settings)
        assemble([part], [], Path(folder, "store"), read_settings)
        store = Store(Path(folder, "store"))
        if absent := [name for name in positive if not labelled(store, [name]).any()]:
            raise InputError(
                f"{file}: no row has the positive label {absent[0]!r}. The labels are"
                f" {quoted_list(store.strata['label'].unique())}."
            )
        rows = np.arange(len(store))[:first_rows]
        sample = _in_order(store, [part], rows, labelled(store, positive))
    if complete_rows:
        sample = sample[np.flatnonzero(~np.isnan(sample.values).any(axis=1))]
        if not len(sample.rows):
            raise InputError(f"{file} has no complete row.")
    if positive:
        _check_classes(sample, file)
    return sample


def usable(sample: Sample) -> bool:
    return min(sample.attack.sum(), (~sample.attack).sum()) >= FEWEST_ROWS


def _check_classes(sample: Sample, name: str) -> None:
    if not usable(sample):
        raise InputError(
            f"{name}: {sample.attack.sum():,} of {len(sample.rows):,} rows are positive, and"
            f" algorithm_selection needs {FEWEST_ROWS} of each class."
        )


def _in_order(
    store: Store,
    parts: Sequence[Path],
    rows: NDArray[np.intp],
    attack: NDArray[np.bool_],
) -> Sample:
    order = np.argsort([store.files[0].features.index(name) for name in store.features])
    sample = store.sample(rows, attack[store.stratum[rows]], parts)
    return replace(
        sample,
        values=sample.values[:, order],
        features=sample.features[order],
        text=sample.text[order],
    )
