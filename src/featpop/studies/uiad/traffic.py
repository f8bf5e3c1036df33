"""Choose the UIAD study's training and test rows, and load their exact values.

The profile of normal traffic matches values exactly, and the store's float32 would merge some of
them. The values therefore come from the ingested files.
"""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from featpop.arrays import Mask
from featpop.data.ingest.preparation import Feature
from featpop.data.splitting.samples import NORMAL, Sample, fill_missing, medians
from featpop.data.store.categories import (
    categorised_rows,
    in_parts_by_file,
    in_random_parts,
    sample_of,
)
from featpop.data.store.datasets import Datasets
from featpop.data.store.store import Store
from featpop.errors import InputError, did_you_mean
from featpop.io.cells import category_names
from featpop.io.formats import load_format
from featpop.io.names import find_column
from featpop.seeds import seeded_generator
from featpop.tidy import where

FOLDS = 5
"""The number of folds within the training rows, on which UIAD's settings are chosen."""

MIN_ROWS_PER_CLASS = 2 * FOLDS
"""The fewest attack rows, and the fewest normal rows, on which to train."""

RANDOM_SHARES = {"train": 7, "test": 3}
"""The tenths of the rows that train and that test, if there are no test files."""

SENDER = " sender"
"""The name of the sample's column of senders. No column of a file starts with a space."""


@dataclass(frozen=True, eq=False)
class Traffic:
    """The study's training and test rows."""

    rows: pd.DataFrame
    """Each row's label, category and subset, as in `featpop.data.store.categories`."""
    sample: Sample
    """The values of the same rows. If there is a sender, the last column is `SENDER`."""
    fill: list[float]
    """Each column's median over the training rows, which has replaced its missing cells."""
    size_feature: str | None
    """The feature that holds the number of bytes sent, if there is one."""
    sender_column: str | None
    """The files' column that tells who sent a row, if there is one."""
    known_senders: list[str]
    """The senders of the normal training rows. `SENDER` holds positions in this list."""

    @property
    def features(self) -> list[str]:
        """The names of the sample's columns, less `SENDER`, which is not a feature."""
        return [name for name in self.sample.features.tolist() if name != SENDER]

    def training_rows(self) -> pd.DataFrame:
        """Return the rows of the table `rows` that are for training."""
        return self.rows[_is_training(self.rows)]

    def training_sample(self) -> Sample:
        """Return the values of the training rows, in the same order as `training_rows`."""
        return self.sample[_is_training(self.rows)]

    def save(self, folder: Path) -> None:
        """Create the folder, and write the traffic into it."""
        folder.mkdir()
        self.rows.to_parquet(folder / "rows.parquet")
        self.sample.save(folder / "sample.npz")
        description = [self.fill, self.size_feature, self.sender_column, self.known_senders]
        (folder / "facts.json").write_text(json.dumps(description), "utf-8")

    @classmethod
    def load(cls, folder: Path) -> Self:
        """Read the traffic from a folder that `save` wrote."""
        description = json.loads((folder / "facts.json").read_bytes())
        fill, size_feature, sender_column, known_senders = description
        rows = pd.read_parquet(folder / "rows.parquet")
        sample = Sample.load(folder / "sample.npz")
        return cls(rows, sample, fill, size_feature, sender_column, known_senders)


def gather_traffic(
    store: Store,
    ingested_files: Sequence[Path],
    *,
    format_name: str,
    normal: Sequence[str],
    size: str | None,
    sender: str | None,
    max_rows: int,
    seed: int,
) -> Traffic:
    """Choose the training and test rows, and return them with their exact values.

    `normal`, `size` and `sender` are the keys of `data` with those names. The format supplies a
    size or sender that is None. Every label that is not normal counts as a kind of attack.
    """
    rows = _split_rows(store, normal, max_rows, seed)
    _check_enough_training_rows(store, rows)
    file_format = load_format(format_name)
    sample = sample_of(store, rows, ingested_files)
    is_training = _is_training(rows)

    numeric_features = [
        feature.name for feature in store.preparation.features if feature.categories is None
    ]
    size_feature = find_column(file_format.rename(size or file_format.size or ""), numeric_features)
    if size and not size_feature:
        hint = did_you_mean(size, numeric_features)
        raise InputError(f"data.size: {size!r} is not a numeric feature; {hint}")

    # The sender only says whose sizes a row's size is compared with, so it needs a size.
    wanted_sender = file_format.rename(sender or file_format.sender or "") if size_feature else ""
    sender_column, all_senders = _read_senders(ingested_files, wanted_sender)
    known_senders: list[str] = []
    if sender_column:
        senders = all_senders.take(sample.rows)
        known_senders = sorted(senders.filter(is_training & ~sample.attack).unique().to_pylist())
        sender_codes = Feature(sender_column, known_senders).transform(senders)
        sample = replace(
            sample,
            values=np.column_stack([sample.values, sender_codes]),
            features=np.append(sample.features, SENDER),
            text=np.append(sample.text, True),
        )

    fill = medians(sample.values[is_training])
    sample = replace(sample, values=fill_missing(sample.values, fill))
    return Traffic(rows, sample, fill.tolist(), size_feature, sender_column, known_senders)


def _is_training(rows: pd.DataFrame) -> Mask:
    return (rows["part"] == "train").to_numpy()


def _split_rows(store: Store, normal: Sequence[str], max_rows: int, seed: int) -> pd.DataFrame:
    """Return the table of rows, split by file if there are test files and otherwise at random."""
    # An attack's category is its label. Quotes keep an attack that is labelled `normal` apart from
    # the category of normal rows.
    labels = store.strata["label"].astype(str).replace(NORMAL, f"'{NORMAL}'")
    normal_strata = Datasets(store, {}, normal).check_labels().normal_strata
    rows = categorised_rows(store, labels.mask(normal_strata, NORMAL), max_rows, seed)
    if rows["held_out"].any():
        return in_parts_by_file(rows)
    return in_random_parts(rows, RANDOM_SHARES, seeded_generator(seed, "uiad", "split"))


def _check_enough_training_rows(store: Store, rows: pd.DataFrame) -> None:
    for is_attack, class_name in ((False, "normal"), (True, "attack")):
        row_indices = where(rows, part="train", attack=is_attack).index
        n_distinct = len(np.unique(store.hashes[row_indices]))
        if n_distinct < MIN_ROWS_PER_CLASS:
            raise InputError(
                f"uiad has {n_distinct} distinct {class_name} rows to train on, and needs"
                f" {MIN_ROWS_PER_CLASS}. Check data.files, data.where and, for a capture,"
                " data.truth and data.timezone."
            )


def _read_senders(ingested_files: Sequence[Path], column: str) -> tuple[str | None, pa.Array]:
    """Return the column's name as the first file spells it, and its cells in all files as text.

    Both are None if any file lacks the column.
    """
    spellings = [find_column(column, pq.read_schema(path).names) for path in ingested_files]
    if None in spellings:
        return None, None
    senders_by_file = []
    for path, spelling in zip(ingested_files, spellings, strict=True):
        cells = pq.read_table(path, columns=[spelling])[0]
        senders_by_file.append(category_names(cells.combine_chunks()))
    return spellings[0], pa.concat_arrays(senders_by_file)
