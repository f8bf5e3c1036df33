"""One pass over unknown files: their labels, and a random sample of each label's rows."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd
import pyarrow as pa

from featpop.data import limits
from featpop.data.cleaning import Layout, Outcome, cleaned, with_text_columns
from featpop.data.formats import Format
from featpop.data.names import find_column, label_key
from featpop.data.reader import Source
from featpop.errors import InputError
from featpop.progress import progress
from featpop.seeds import generator

SAMPLE_ROWS = 1000
"""Of each label and file."""


@dataclass(frozen=True)
class Survey:
    rows: Counter[str]
    """By label, in its first spelling."""
    sample: pd.DataFrame
    """Features, indexed by label, in the order of the files."""


def survey(sources: Sequence[Source], form: Format, label: str) -> Survey:
    rows, samples, spellings = Counter[str](), list[pd.DataFrame](), dict[str, str]()
    for source in sources:
        layout = Layout.of(source, form, label)
        # A column that someone added to a published file need not be a number.
        has_own = not set(layout.features) <= set(form.meanings)
        rules = replace(form, numeric=False) if has_own else form
        counts, sample = with_text_columns(partial(_sampled, source, rules, layout))
        spelling = {name: spellings.setdefault(label_key(name), name) for name in counts}
        for name, count in counts.items():
            rows[spelling[name]] += count
        first = samples[0].columns if samples else ()
        samples.append(
            sample.rename(index=spelling, columns=lambda n, first=first: find_column(n, first) or n)
        )
    if not rows:
        raise InputError(f"{sources[0].path} has no usable rows.")
    return Survey(rows, pd.concat(samples))


def _sampled(
    source: Source, form: Format, layout: Layout, text: list[str]
) -> tuple[Counter[str], pd.DataFrame]:
    counts, rng = Counter[str](), generator(0, "survey")
    names = [*layout.features, layout.label]
    kept, tickets = pa.table({name: pa.array([], pa.string()) for name in names}), np.empty(0)
    for batch in progress(source.path.name, cleaned(source, form, layout, text), unit=" batches"):
        rows = pa.table({name: batch.columns[name] for name in names}).filter(
            batch.outcomes == Outcome.KEPT
        )
        counts.update(rows[layout.label].to_pylist())
        if len(counts) > limits.LABELS:
            raise InputError(
                f"{source.path}: {layout.label!r} has more than the limit of {limits.LABELS:,} "
                "labels. Name the label column with --label."
            )
        # Each row draws a ticket, and each label keeps its lowest.
        kept = pa.concat_tables([kept, rows]) if len(kept) else rows
        tickets = np.append(tickets, rng.random(len(rows)))
        lowest = pd.Series(tickets).groupby(kept[layout.label].to_pandas()).rank() <= SAMPLE_ROWS
        kept, tickets = kept.filter(lowest.to_numpy()).combine_chunks(), tickets[lowest]
    return counts, kept.to_pandas().set_index(layout.label)
