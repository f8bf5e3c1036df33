"""The study's rows, with exact values: the profile matches them, and float32 would merge some."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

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

FOLDS = 5
FEWEST_ROWS = 2 * FOLDS
"""Of each class, to train on."""

SENDER = " sender"
"""The name of the column of senders, which is no feature. No file's column starts with a space."""


@dataclass(frozen=True, eq=False)
class Traffic:
    rows: pd.DataFrame
    sample: Sample
    """Missing cells hold the training rows' medians, which are `fill`."""
    fill: list[float]
    size: str | None
    sender: str | None
    senders: list[str]

    @property
    def features(self) -> list[str]:
        return [name for name in self.sample.features.tolist() if name != SENDER]

    def part(self, name: str) -> tuple[Sample, pd.DataFrame]:
        in_part = (self.rows["part"] == name).to_numpy()
        return self.sample[in_part], self.rows[in_part]

    def save(self, folder: Path) -> None:
        folder.mkdir()
        self.rows.to_parquet(folder / "rows.parquet")
        self.sample.save(folder / "sample.npz")
        rest = [self.fill, self.size, self.sender, self.senders]
        (folder / "facts.json").write_text(json.dumps(rest), "utf-8")

    @classmethod
    def load(cls, folder: Path) -> "Traffic":
        rest = json.loads((folder / "facts.json").read_bytes())
        return cls(
            pd.read_parquet(folder / "rows.parquet"), Sample.load(folder / "sample.npz"), *rest
        )


def gather(
    store: Store,
    parts: Sequence[Path],
    *,
    format: str,
    normal: Sequence[str],
    size: str | None,
    sender: str | None,
    max_rows: int,
    seed: int,
) -> Traffic:
    rows, form = _split(store, normal, max_rows, seed), load_format(format)
    sample, train = sample_of(store, rows, parts), (rows["part"] == "train").to_numpy()
    numeric = [f.name for f in store.preparation.features if f.categories is None]
    found = find_column(form.rename(size or form.size or ""), numeric)
    if size and not found:
        raise InputError(
            f"data.size: {size!r} is not a numeric feature; {did_you_mean(size, numeric)}"
        )
    sender, senders = _senders(parts, form.rename(sender or form.sender or "") if found else "")
    known: list[str] = []
    if sender:
        senders = senders.take(sample.rows)
        known = sorted(senders.filter(train & ~sample.attack).unique().to_pylist())
        sample = replace(
            sample,
            values=np.column_stack([sample.values, Feature(sender, known).transform(senders)]),
            features=np.append(sample.features, SENDER),
            text=np.append(sample.text, True),
        )
    fill = medians(sample.values[train])
    sample = replace(sample, values=fill_missing(sample.values, fill))
    return Traffic(rows, sample, fill.tolist(), found, sender, known)


def _split(store: Store, normal: Sequence[str], max_rows: int, seed: int) -> pd.DataFrame:
    labels = store.strata["label"].astype(str).replace(NORMAL, f"'{NORMAL}'")
    category = labels.mask(Datasets(store, {}, normal).check_labels().normal_strata, NORMAL)
    rows = categorised_rows(store, category, max_rows, seed)
    if rows["held_out"].any():
        rows = in_parts_by_file(rows)
    else:
        rows = in_random_parts(
            rows, {"train": 7, "test": 3}, seeded_generator(seed, "uiad", "split")
        )
    for attack, side in ((False, "normal"), (True, "attack")):
        numbers = rows.index[(rows["part"] == "train") & (rows["attack"] == attack)]
        if (distinct := len(np.unique(store.hashes[numbers]))) < FEWEST_ROWS:
            cure = "Check data.files, data.where and, for a capture, data.truth and data.timezone."
            raise InputError(
                f"uiad has {distinct} distinct {side} rows to train on, and needs {FEWEST_ROWS}."
                f" {cure}"
            )
    return rows


def _senders(parts: Sequence[Path], name: str) -> tuple[str | None, pa.Array]:
    """The column's name and cells, if every file has it."""
    spellings = [find_column(name, pq.read_schema(path).names) for path in parts]
    if None in spellings:
        return None, None
    cells = [pq.read_table(path, columns=[n])[0] for path, n in zip(parts, spellings, strict=True)]
    return spellings[0], pa.concat_arrays(
        [category_names(column.combine_chunks()) for column in cells]
    )
