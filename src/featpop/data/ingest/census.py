"""One pass over a labelled file, which counts its rows and finds out which columns are text."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import TypeVar

import numpy as np
import pyarrow as pa

from featpop.data.ingest.cleaning import Batch, Outcome, cleaned
from featpop.data.ingest.layout import ColumnLayout
from featpop.data.ingest.summary import CODES, Summary
from featpop.errors import InputError
from featpop.io import limits
from featpop.io.cells import loses_spelling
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
    layout: ColumnLayout
    text: dict[str, Summary] = field(default_factory=dict)
    """The features that are read as text, each with the summary that showed it."""
    keep_spelling: bool = False
    """Whether to read codes such as `0x11` or `none` as text too: in other files, their column may
    hold words, and then they are categories."""
    numbers: dict[str, Summary] = field(default_factory=lambda: defaultdict(Summary))
    outcomes: Counter[str] = field(default_factory=Counter)
    labels: dict[str, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))
    """Each label's rows, by outcome."""

    @classmethod
    def take(
        cls,
        source: Source,
        form: Format,
        layout: ColumnLayout,
        consume: Callable[["Census", Iterator[pa.RecordBatch]], T],
        keep_spelling: bool = False,
    ) -> T:
        """Give the kept rows to `consume`, and do so anew whenever a column proves to be text."""
        text: dict[str, Summary] = {}
        while True:
            census = cls(source, form, layout, text, keep_spelling)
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
        schema, path, spelt = self.schema, self.source.path, set[str]()
        with progress(path.name, unit=" rows", unit_scale=True) as bar:
            for batch in cleaned(self.source, self.form, self.layout, self.text):
                self._check(batch)
                self._count(batch)
                rows = pa.record_batch([batch.columns[name] for name in schema.names], schema)
                rows = rows.filter(batch.kept) if batch.outcomes.any() else rows
                for name in (name for name in self.layout.features if name not in self.text):
                    words = batch.words[name][1] if name in batch.words else None
                    self.numbers[name].add(np.asarray(rows[name]), words)
                    if self._may_be_codes(name) and self._has_spelling(batch, name):
                        spelt.add(name)
                # Plain text shows at once; whether a column has only a few words, at the end.
                self._find_text(lambda _, summary: summary.words > max(100, summary.figures))
                bar.update(len(batch.outcomes))
                if len(rows):
                    yield rows
        # In a flag of 1 or `null`, that word must stay a missing cell.
        codes = {n for n in spelt if self._may_be_codes(n) and not self.numbers[n].is_flag}
        self._find_text(lambda name, summary: summary.is_text or name in codes)
        if set(self.outcomes) <= {"blank", "comment"} and not self.source.piece.number:
            raise InputError(f"{path} has a header but no rows.")

    def _find_text(self, is_text: Callable[[str, Summary], bool]) -> None:
        if found := [name for name, summary in self.numbers.items() if is_text(name, summary)]:
            raise _FoundText(*found)

    def _may_be_codes(self, name: str) -> bool:
        is_number = self.form.numeric or name in self.layout.not_negative
        return self.keep_spelling and not is_number and len(self.numbers[name].distinct) <= CODES

    def _has_spelling(self, batch: Batch, name: str) -> bool:
        cells = batch.cells.columns[self.layout.at[name]]
        return pa.types.is_string(cells.type) and loses_spelling(cells.filter(batch.kept))

    def _check(self, batch: Batch) -> None:
        for row in np.flatnonzero(batch.cells.fields)[:1].tolist():
            fields, width = batch.cells.fields[row], len(self.source.header)
            cause = "is the file cut short" if fields < width else "does a cell need quotes"
            raise InputError(
                f"{batch.cells.place(row)}: {fields} fields, but the header has {width}. Mend or"
                f" delete the line; {cause}?"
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
        limits.check_labels(self.source.path, self.layout.label, self.labels)
