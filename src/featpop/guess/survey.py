"""Survey unknown files: count each label's rows as ingest does, and draw a sample of them."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray
from pandas.util import hash_pandas_object

from featpop.data.ingest.census import Census
from featpop.data.ingest.layout import ColumnLayout, ReadSettings
from featpop.data.ingest.losses import loss_warnings
from featpop.errors import InputError
from featpop.guess.columns import times_of
from featpop.guess.values import RowFacts
from featpop.io.cells import numbers, texts
from featpop.io.names import find_column, label_key
from featpop.io.source import Source
from featpop.seeds import seeded_generator

SAMPLE_ROWS = 1000
"""The most rows that are sampled of each label in each file."""

# While rows are sampled, they carry these columns. No column of a file starts with a space.
_POSITION = " position"
_TIME = " time"


@dataclass(frozen=True)
class Survey:
    """What a pass over some files has counted and sampled."""

    files: dict[str, Census]
    """The census of each file, by its path."""
    rows: Counter[str]
    """The number of kept rows of each label, in its first spelling."""
    sample: pd.DataFrame
    """The features of the sampled rows, indexed by label and in the order of the files."""
    samples: dict[str, pd.DataFrame]
    """Each file's share of `sample`, by its path."""
    positions: NDArray[np.int64]
    """The position of each sampled row among the kept rows of its file."""
    time_cells: pd.Series | None
    """Each sampled row's cell in the column of times that the read settings or the format name."""

    def row_facts(self, normal: Collection[str]) -> RowFacts:
        """Return what is known about the sampled rows, apart from their features."""
        sizes = [len(sample) for sample in self.samples.values()]
        return RowFacts(
            positions=self.positions,
            files=np.repeat(np.arange(len(sizes)), sizes),
            records=[census.outcomes.total() for census in self.files.values()],
            normal=normal,
            times=None if self.time_cells is None else times_of(self.time_cells),
        )


def survey(sources: Sequence[Source], read_settings: ReadSettings) -> Survey:
    """Read the files, count their kept rows by label, and sample the rows of each label.

    Labels and columns get the spelling in which they first appear. Raise an `InputError` if no
    file has a kept row.
    """
    file_format = read_settings.format
    if not all(file_format.knows(name) for source in sources for name in source.header if name):
        # A column that someone added to a published file need not be a number.
        file_format = file_format.model_copy(update={"numeric": False})
    censuses, samples, rows_by_label = {}, dict[str, pd.DataFrame](), Counter[str]()
    label_spellings: dict[str, str] = {}
    for source in sources:
        layout = ColumnLayout.of(source, read_settings)
        census, sample = Census.take(source, file_format, layout, _sample_each_label)
        labels = {name: label_spellings.setdefault(label_key(name), name) for name in census.labels}
        for name, outcomes in census.labels.items():
            rows_by_label[labels[name]] += outcomes["kept"]
        first_columns = next(iter(samples.values()), sample).columns
        columns = {name: find_column(name, first_columns) or name for name in sample}
        samples[str(source.path)] = sample.rename(index=labels, columns=columns)
        censuses[str(source.path)] = census
    if not +rows_by_label:
        raise InputError(
            " ".join([f"{sources[0].path} has no usable rows.", *loss_warnings(censuses)])
        )
    pooled = pd.concat(samples.values())
    positions = pooled.pop(_POSITION).to_numpy()
    time_cells = pooled.pop(_TIME) if _TIME in pooled else None
    text_columns = pooled.select_dtypes(exclude="number").columns
    pooled = pooled.astype(dict.fromkeys(text_columns, "string"))
    return Survey(censuses, +rows_by_label, pooled, samples, positions, time_cells)


def first_rows(source: Source, columns: Mapping[str, int]) -> tuple[pd.DataFrame, RowFacts]:
    """Return the first rows of a file that has no labels yet, and what is known about them.

    `columns` gives the position in the header of each column to return.
    """
    batch = next(source.batches(), None)
    if not batch:
        raise InputError(f"{source.path} has a header but no rows.")
    sample = {}
    for name, position in columns.items():
        cells = batch.columns[position][: 10 * SAMPLE_ROWS]
        values, _ = numbers(cells, source.decimal or ".")
        words = texts(cells).to_pandas().astype("string")
        sample[name] = values if 2 * np.isfinite(values).sum() > words.count() else words
    table = pd.DataFrame(sample)
    positions = np.arange(len(table))
    facts = RowFacts(positions, np.zeros_like(positions), [len(table)])
    return table.set_axis([""] * len(table)), facts


def distinct_row_hashes(
    sources: Sequence[Source], read_settings: ReadSettings, enough: int
) -> dict[str, set[int]]:
    """Return the hashes of each label's distinct rows, by its `label_key`.

    A label's hashes may be incomplete once there are `enough` of them.
    """
    hashes_by_key: dict[str, set[int]] = defaultdict(set)

    def hash_rows(census: Census, batches: Iterator[pa.RecordBatch]) -> dict[str, set[int]]:
        hashes_by_label: dict[str, set[int]] = defaultdict(set)
        for rows in batches:
            table = rows.to_pandas().set_index(census.layout.label)[census.layout.features]
            table = table[
                ~table.index.isin(
                    [name for name in hashes_by_label if len(hashes_by_label[name]) >= enough]
                )
            ]
            for label, hashes in hash_pandas_object(table, index=False).groupby(level=0):
                hashes_by_label[label].update(hashes.unique()[:enough].tolist())
        return hashes_by_label

    for source in sources:
        layout = ColumnLayout.of(source, read_settings)
        for label, hashes in Census.take(source, read_settings.format, layout, hash_rows).items():
            hashes_by_key[label_key(label)] |= hashes
    return hashes_by_key


def _sample_each_label(
    census: Census, batches: Iterator[pa.RecordBatch]
) -> tuple[Census, pd.DataFrame]:
    """Return the census, and a uniform random sample of up to `SAMPLE_ROWS` rows of each label.

    Each row gets a random key, and the rows with the lowest keys are kept, so one pass suffices.
    """
    layout, rng = census.layout, seeded_generator(0, "survey")
    label = str(layout.label)
    kept = census.schema.append(pa.field(_POSITION, pa.int64())).empty_table()
    random_keys, n_rows = np.empty(0), 0
    for rows in batches:
        positions = pa.array(np.arange(n_rows, n_rows + len(rows)))
        n_rows += len(rows)
        kept = pa.concat_tables([kept, pa.table(rows).append_column(_POSITION, positions)])
        random_keys = np.append(random_keys, rng.random(len(rows)))
        has_low_key = pd.Series(random_keys).groupby(kept[label].to_pandas()).rank() <= SAMPLE_ROWS
        kept = kept.filter(has_low_key.to_numpy()).combine_chunks()
        random_keys = random_keys[has_low_key]
    sample = kept.select([*layout.features, _POSITION, label])
    if layout.time:
        sample = sample.append_column(_TIME, kept[layout.time])
    return census, sample.to_pandas().set_index(label)
