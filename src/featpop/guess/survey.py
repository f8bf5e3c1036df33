"""One pass over unknown files: each label's rows, counted as ingest counts them, and a sample."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
from pandas.util import hash_pandas_object

from featpop.data.ingest.census import Census
from featpop.data.ingest.layout import ColumnLayout, ReadSettings
from featpop.data.ingest.losses import losses
from featpop.errors import InputError
from featpop.io.names import find_column, label_key
from featpop.io.source import Source
from featpop.seeds import seeded_generator

SAMPLE_ROWS = 1000
"""Of each label and file."""


@dataclass(frozen=True)
class Survey:
    files: dict[str, Census]
    rows: Counter[str]
    """The kept rows by label, in its first spelling."""
    sample: pd.DataFrame
    """Features, indexed by label, in the order of the files."""
    samples: dict[str, pd.DataFrame]
    """The same, by file."""


def survey(sources: Sequence[Source], read_settings: ReadSettings) -> Survey:
    files, rows, samples = {}, Counter[str](), list[pd.DataFrame]()
    spellings: dict[str, str] = {}
    for source in sources:
        census, sample = Census.take(
            source, read_settings.format, ColumnLayout.of(source, read_settings), _sampled
        )
        spelling = {name: spellings.setdefault(label_key(name), name) for name in census.labels}
        for name, outcomes in census.labels.items():
            rows[spelling[name]] += outcomes["kept"]
        first = samples[0].columns if samples else ()
        samples.append(
            sample.rename(index=spelling, columns=lambda n, first=first: find_column(n, first) or n)
        )
        files[str(source.path)] = census
    if not +rows:
        raise InputError(" ".join([f"{sources[0].path} has no usable rows.", *losses(files)]))
    joined = pd.concat(samples)
    text = joined.select_dtypes(exclude="number").columns
    by_file = dict(zip(files, samples, strict=True))
    return Survey(files, +rows, joined.astype(dict.fromkeys(text, "string")), by_file)


def distinct_rows(
    sources: Sequence[Source], read_settings: ReadSettings, enough: int
) -> dict[str, set[int]]:
    """By the key of each label, the hashes of its rows: all, or at least `enough` of them."""
    found: dict[str, set[int]] = defaultdict(set)

    def hashed(census: Census, batches: Iterator[pa.RecordBatch]) -> dict[str, set[int]]:
        own: dict[str, set[int]] = defaultdict(set)
        for rows in batches:
            table = rows.to_pandas().set_index(census.layout.label)[census.layout.features]
            table = table[~table.index.isin([name for name in own if len(own[name]) >= enough])]
            for label, hashes in hash_pandas_object(table, index=False).groupby(level=0):
                own[label].update(hashes.unique()[:enough].tolist())
        return own

    for source in sources:
        layout = ColumnLayout.of(source, read_settings)
        for label, hashes in Census.take(source, read_settings.format, layout, hashed).items():
            found[label_key(label)] |= hashes
    return found


def _sampled(census: Census, batches: Iterator[pa.RecordBatch]) -> tuple[Census, pd.DataFrame]:
    """A uniform random sample of up to `SAMPLE_ROWS` rows of each label, in one pass."""
    label, rng = str(census.layout.label), seeded_generator(0, "survey")
    kept, tickets = census.schema.empty_table(), np.empty(0)
    for rows in batches:
        kept = pa.concat_tables([kept, pa.table(rows)])
        tickets = np.append(tickets, rng.random(len(rows)))
        lowest = pd.Series(tickets).groupby(kept[label].to_pandas()).rank() <= SAMPLE_ROWS
        kept, tickets = kept.filter(lowest.to_numpy()).combine_chunks(), tickets[lowest]
    return census, kept.select([*census.layout.features, label]).to_pandas().set_index(label)
