"""Survey unknown files: count each label's rows as ingest does, and draw a sample of them."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
from pandas.util import hash_pandas_object

from featpop.data.ingest.census import Census
from featpop.data.ingest.layout import ColumnLayout, ReadSettings
from featpop.data.ingest.losses import loss_warnings
from featpop.errors import InputError
from featpop.io.names import find_column, label_key
from featpop.io.source import Source
from featpop.seeds import seeded_generator

SAMPLE_ROWS = 1000
"""The most rows that are sampled of each label in each file."""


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


def survey(sources: Sequence[Source], read_settings: ReadSettings) -> Survey:
    """Read the files, count their kept rows by label, and sample the rows of each label.

    Labels and columns get the spelling in which they first appear. Raise an `InputError` if no
    file has a kept row.
    """
    censuses, rows_by_label, samples = {}, Counter[str](), list[pd.DataFrame]()
    spellings: dict[str, str] = {}
    for source in sources:
        census, sample = Census.take(
            source, read_settings.format, ColumnLayout.of(source, read_settings), _sample_each_label
        )
        spelling = {name: spellings.setdefault(label_key(name), name) for name in census.labels}
        for name, outcomes in census.labels.items():
            rows_by_label[spelling[name]] += outcomes["kept"]
        first_columns = samples[0].columns if samples else ()
        samples.append(
            sample.rename(
                index=spelling,
                columns=lambda name, first_columns=first_columns: (
                    find_column(name, first_columns) or name
                ),
            )
        )
        censuses[str(source.path)] = census
    if not +rows_by_label:
        raise InputError(
            " ".join([f"{sources[0].path} has no usable rows.", *loss_warnings(censuses)])
        )
    pooled = pd.concat(samples)
    text_columns = pooled.select_dtypes(exclude="number").columns
    samples_by_file = dict(zip(censuses, samples, strict=True))
    return Survey(
        censuses,
        +rows_by_label,
        pooled.astype(dict.fromkeys(text_columns, "string")),
        samples_by_file,
    )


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
    label, rng = str(census.layout.label), seeded_generator(0, "survey")
    kept, random_keys = census.schema.empty_table(), np.empty(0)
    for rows in batches:
        kept = pa.concat_tables([kept, pa.table(rows)])
        random_keys = np.append(random_keys, rng.random(len(rows)))
        has_low_key = pd.Series(random_keys).groupby(kept[label].to_pandas()).rank() <= SAMPLE_ROWS
        kept, random_keys = (
            kept.filter(has_low_key.to_numpy()).combine_chunks(),
            random_keys[has_low_key],
        )
    return census, kept.select([*census.layout.features, label]).to_pandas().set_index(label)
