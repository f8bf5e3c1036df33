"""Pass over a labelled file, count its records, and find out which features hold text.

Each feature is read as numbers at first. If one proves to hold text, the pass starts again.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import TypeVar

import numpy as np
import pyarrow as pa

from featpop.data.ingest.cleaning import Batch, Outcome, cleaned
from featpop.data.ingest.layout import ColumnLayout
from featpop.data.ingest.summary import MAX_CODES, Summary
from featpop.errors import InputError
from featpop.io import limits
from featpop.io.cells import loses_spelling
from featpop.io.formats import Format
from featpop.io.source import Source
from featpop.progress import progress

T = TypeVar("T")

_OUTCOMES_OF_REAL_ROWS = [
    outcome for outcome in Outcome if outcome == Outcome.KEPT or outcome >= Outcome.BACKGROUND
]
"""The outcomes that are counted by label. The other ones are for records that are not rows."""


class _FoundText(Exception):
    """Features that were read as numbers hold text, so the pass must start again."""

    def __init__(self, features: list[str]) -> None:
        self.features = features


@dataclass
class Census:
    """One pass over a file, and what it has counted so far. Start it with `Census.take`."""

    source: Source
    file_format: Format
    layout: ColumnLayout
    text_summaries: dict[str, Summary] = field(default_factory=dict)
    """The features that are read as text, each with the summary from the pass that showed it."""
    keep_spelling: bool = False
    """Whether to read a column of a few codes as text if it has cells such as `0x11` or `none`.

    In another file the column may hold words. It is then categorical, and the spelling matters.
    """
    numeric_summaries: dict[str, Summary] = field(default_factory=lambda: defaultdict(Summary))
    """The summary of each feature that is read as numbers."""
    outcomes: Counter[str] = field(default_factory=Counter)
    """The number of records by outcome."""
    labels: dict[str, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))
    """The number of each label's rows by outcome."""

    @classmethod
    def take(
        cls,
        source: Source,
        file_format: Format,
        layout: ColumnLayout,
        consume: Callable[["Census", Iterator[pa.RecordBatch]], T],
        keep_spelling: bool = False,
    ) -> T:
        """Call `consume` with a new census and the batches of kept rows, and return its result.

        The census is complete once `consume` has read all batches. Whenever a feature proves to
        hold text, an exception interrupts `consume`, which is then called again from the start.
        """
        text_summaries: dict[str, Summary] = {}
        while True:
            census = cls(source, file_format, layout, text_summaries, keep_spelling)
            try:
                return consume(census, census._kept_rows())
            except _FoundText as restart:
                new_summaries = {name: census.numeric_summaries[name] for name in restart.features}
                text_summaries = text_summaries | new_summaries

    @property
    def schema(self) -> pa.Schema:
        """The columns of the kept rows: the features, the context and the label."""
        features = [
            (name, pa.string() if name in self.text_summaries else pa.float64())
            for name in self.layout.features
        ]
        other_columns = [(name, pa.string()) for name in (*self.layout.context, self.layout.label)]
        return pa.schema(features + other_columns)

    @property
    def summaries(self) -> dict[str, Summary]:
        """The summaries that exist so far, of text features and numeric features alike."""
        return self.text_summaries | self.numeric_summaries

    def _kept_rows(self) -> Iterator[pa.RecordBatch]:
        """Yield the kept rows in batches while counting them. Raise `_FoundText` to start again."""
        schema = self.schema
        numeric_features = [
            name for name in self.layout.features if name not in self.text_summaries
        ]
        with_special_spelling = set()
        with progress(self.source.path.name, unit=" rows", unit_scale=True) as bar:
            for batch in cleaned(self.source, self.file_format, self.layout, self.text_summaries):
                self._refuse_wrong_width(batch)
                self._refuse_words_in_numeric_format(batch)
                self._count(batch)
                rows = pa.record_batch([batch.columns[name] for name in schema.names], schema)
                if batch.outcomes.any():
                    rows = rows.filter(batch.kept)
                for name in numeric_features:
                    words = batch.words[name][1] if name in batch.words else None
                    self.numeric_summaries[name].add(np.asarray(rows[name]), words)
                    if self._may_be_codes(name) and self._has_special_spelling(batch, name):
                        with_special_spelling.add(name)
                self._restart_if_mostly_words()
                bar.update(len(batch.outcomes))
                if len(rows):
                    yield rows
        self._restart_if_text(with_special_spelling)
        is_first_piece = self.source.piece.number == 0
        if is_first_piece and set(self.outcomes) <= {"blank", "comment"}:
            raise InputError(f"{self.source.path} has a header but no rows.")

    def _restart_if_mostly_words(self) -> None:
        """Start again if a numeric feature is so plainly text that the rest need not be read."""
        text_features = [
            name
            for name, summary in self.numeric_summaries.items()
            if summary.n_words > max(100, summary.n_numbers)
        ]
        if text_features:
            raise _FoundText(text_features)

    def _restart_if_text(self, with_special_spelling: set[str]) -> None:
        """Start again if the whole file shows that a numeric feature must be read as text."""
        text_features = []
        for name, summary in self.numeric_summaries.items():
            # In a flag whose cells are 1 or `null`, that word must remain a missing cell.
            needs_spelling = (
                name in with_special_spelling and self._may_be_codes(name) and not summary.is_flag
            )
            if summary.is_text or needs_spelling:
                text_features.append(name)
        if text_features:
            raise _FoundText(text_features)

    def _may_be_codes(self, feature: str) -> bool:
        """Return True if `keep_spelling` applies to this feature, judging by the rows so far."""
        must_be_number = self.file_format.numeric or feature in self.layout.not_negative
        has_few_values = len(self.numeric_summaries[feature].distinct) <= MAX_CODES
        return self.keep_spelling and not must_be_number and has_few_values

    def _has_special_spelling(self, batch: Batch, feature: str) -> bool:
        """Return True if a kept cell, such as `0x11`, would lose its spelling as a number."""
        cells = batch.cells.columns[self.layout.at[feature]]
        return pa.types.is_string(cells.type) and loses_spelling(cells.filter(batch.kept))

    def _refuse_wrong_width(self, batch: Batch) -> None:
        """Raise an `InputError` for the first row that has more or fewer fields than the header."""
        bad_rows = np.flatnonzero(batch.cells.fields)
        if not len(bad_rows):
            return
        row = int(bad_rows[0])
        n_fields = batch.cells.fields[row]
        n_columns = len(self.source.header)
        hint = "The file may be cut short" if n_fields < n_columns else "A cell may need quotes"
        raise InputError(
            f"{batch.cells.place(row)}: {n_fields} fields were found, but the header has"
            f" {n_columns}. {hint}. Correct or delete the line."
        )

    def _refuse_words_in_numeric_format(self, batch: Batch) -> None:
        """Raise an `InputError` for a word among numbers, if the format allows only numbers."""
        if self.file_format.numeric and batch.words:
            name, (rows, words) = next(iter(batch.words.items()))
            raise InputError(
                f"{batch.cells.place(int(rows[0]))}: {name} is {words[0].as_py()[:60]!r}, not a"
                " number. Correct the cell, or list the column under data.drop."
            )

    def _count(self, batch: Batch) -> None:
        """Add the batch to the counts by outcome and by label, and refuse too many labels."""
        self.outcomes += batch.counts()
        labels = batch.columns[str(self.layout.label)]
        for outcome in _OUTCOMES_OF_REAL_ROWS:
            has_outcome = batch.outcomes == outcome
            if has_outcome.any():
                for entry in labels.filter(has_outcome).drop_null().value_counts().to_pylist():
                    self.labels[entry["values"]][str(outcome)] += entry["counts"]
        limits.check_labels(self.source.path, self.layout.label, self.labels)
