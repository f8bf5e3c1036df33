"""One pass over a labelled file, which counts its rows and finds out which columns are text."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import TypeVar

import numpy as np
import pyarrow as pa

from featpop.data.cleaning import Batch, Outcome, cleaned
from featpop.data.layout import Layout
from featpop.data.summary import Summary
from featpop.errors import InputError
from featpop.io import limits
from featpop.io.formats import Format
from featpop.io.source import Source
from featpop.progress import progress

T = TypeVar("T")


class _FoundText(Exception):
    """Columns that were read as numbers turned out to be text, so the pass must start again."""


@dataclass
class Census:
    source: Source
    form: Format
    layout: Layout
    text: dict[str, Summary] = field(default_factory=dict)
    """The features that are text, each with the summary that showed it."""
    numbers: dict[str, Summary] = field(default_factory=lambda: defaultdict(Summary))
    outcomes: Counter[str] = field(default_factory=Counter)
    labels: dict[str, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))
    """Each label's rows, by outcome."""

    @classmethod
    def take(
        cls,
        source: Source,
        form: Format,
        layout: Layout,
        consume: Callable[["Census", Iterator[pa.RecordBatch]], T],
    ) -> T:
        """Give the kept rows to `consume`, and do so anew whenever a column proves to be text."""
        text: dict[str, Summary] = {}
        while True:
            census = cls(source, form, layout, text)
            try:
                return consume(census, census._kept_rows())
            except _FoundText as found:
                text = text | {name: census.numbers[name] for name in found.args}

    @property
    def schema(self) -> pa.Schema:
        layout = self.layout
        return pa.schema(
            [(name, pa.string() if name in self.text else pa.float64()) for name in layout.features]
            + [(name, pa.string()) for name in (*layout.context, layout.label)]
        )

    def _kept_rows(self) -> Iterator[pa.RecordBatch]:
        schema, path = self.schema, self.source.path
        with progress(path.name, unit=" rows", unit_scale=True) as bar:
            for batch in cleaned(self.source, self.form, self.layout, self.text):
                self._check(batch)
                self._count(batch)
                rows = pa.record_batch([batch.columns[name] for name in schema.names], schema)
                rows = rows.filter(batch.kept) if batch.outcomes.any() else rows
                for name in (name for name in self.layout.features if name not in self.text):
                    words = batch.words[name][1] if name in batch.words else None
                    self.numbers[name].add(np.asarray(rows[name]), words)
                # Plain text shows at once; whether a column has only a few words, at the end.
                self._find_text(lambda summary: summary.words > max(100, summary.figures))
                bar.update(len(batch.outcomes))
                if len(rows):
                    yield rows
        self._find_text(lambda summary: summary.is_text)
        if set(self.outcomes) <= {"blank", "comment"} and not self.source.piece:
            raise InputError(f"{path} has a header but no rows.")

    def _find_text(self, is_text: Callable[[Summary], bool]) -> None:
        if found := [name for name, summary in self.numbers.items() if is_text(summary)]:
            raise _FoundText(*found)

    def _check(self, batch: Batch) -> None:
        for row in np.flatnonzero(batch.cells.fields)[:1].tolist():
            raise InputError(
                f"{batch.cells.place(row)}: {batch.cells.fields[row]} fields, but the header has"
                f" {len(self.source.header)}. Mend or delete the line; is the file cut short?"
            )
        for name, (rows, words) in batch.words.items() if self.form.numeric else ():
            raise InputError(
                f"{batch.cells.place(int(rows[0]))}: {name} is {words[0].as_py()[:60]!r}, not a"
                " number. Mend the cell, or list the column under data.drop."
            )

    def _count(self, batch: Batch) -> None:
        self.outcomes += batch.counts()
        labels = batch.columns[str(self.layout.label)]
        for outcome in (Outcome.KEPT, *list(Outcome)[Outcome.BACKGROUND :]):
            if (own := batch.outcomes == outcome).any():
                for found in labels.filter(own).drop_null().value_counts().to_pylist():
                    self.labels[found["values"]][str(outcome)] += found["counts"]
        if len(self.labels) > limits.LABELS:
            raise InputError(
                f"{self.source.path}: {self.layout.label!r} has more than the limit of"
                f" {limits.LABELS:,} labels. Is it the right data.label (or --label)?"
            )
