"""What a column holds, counted batch by batch: enough to tell numbers from text."""

import math
from collections import Counter
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from featpop.io.cells import LIST, REGROUPED, numbers, texts

CODES = 20
"""With no more distinct numbers than this, a column that has words too is one of categories."""
WORDS = 20
"""How many of a numeric column's words are remembered."""


@dataclass
class Summary:
    cells: int = 0
    figures: int = 0
    """Cells that hold a number."""
    words: int = 0
    """Cells that hold neither a number nor a sign for none."""
    lists: int = 0
    """Words that are lists of numbers."""
    regrouped: str | None = None
    """A word that looks like a number which a spreadsheet has damaged."""
    low: float = math.inf
    high: float = -math.inf
    distinct: list[float] = field(default_factory=list)
    """Some of the distinct numbers: all, if there are at most `CODES`."""
    common_words: dict[str, int] = field(default_factory=dict)

    @classmethod
    def of(cls, cells: pa.Array, decimal: str | None = ".") -> "Summary":
        values, rows = numbers(cells, decimal)
        summary = cls()
        summary.add(values, texts(cells.take(rows)))
        return summary

    def add(self, values: NDArray[np.float64], words: pa.Array | None = None) -> None:
        """`values` is NaN for each cell without a number, such as these `words`."""
        missing = np.isnan(values)
        figures = values[~missing] if missing.any() else values
        more = Summary(len(values), len(figures))
        if len(figures):
            more.low, more.high = float(figures.min()), float(figures.max())
            if len(self.distinct) <= CODES:
                few = figures[:1] if more.low == more.high else pc.unique(pa.array(figures))
                more.distinct = np.asarray(few)[: CODES + 1].tolist()
        if words is not None and len(words):
            more.words = len(words)
            more.lists = pc.match_substring_regex(words, LIST).true_count
            damaged = words.filter(pc.match_substring_regex(words, REGROUPED))
            more.regrouped = damaged[0].as_py() if 2 * len(damaged) > len(words) else None
            counts = words.value_counts().sort("descending", by="counts")[:WORDS].to_pylist()
            more.common_words = {own["values"]: own["counts"] for own in counts}
        self.merge(more)

    def merge(self, other: "Summary") -> "Summary":
        self.cells += other.cells
        self.figures += other.figures
        self.words += other.words
        self.lists += other.lists
        self.regrouped = self.regrouped or other.regrouped
        self.low, self.high = min(self.low, other.low), max(self.high, other.high)
        self.distinct = sorted({*self.distinct, *other.distinct})[: CODES + 1]
        if other.common_words:
            words = Counter(self.common_words) + Counter(other.common_words)
            self.common_words = dict(words.most_common(WORDS))
        return self

    @property
    def is_text(self) -> bool:
        """Whether it holds categories. Else it is numeric, and its words are missing cells.

        >>> Summary.of(pa.array([*map(str, range(90)), *["timeout"] * 10])).is_text
        False
        >>> Summary.of(pa.array([*"123" * 30, *["other"] * 10])).is_text
        True
        """
        if self.words and self.low == self.high:  # one number and some words: categories
            return True
        stray = max(self.figures // 20, self.figures > 2)
        is_measurement = self.figures >= self.words and len(self.distinct) > CODES
        return self.lists > stray or (self.words > stray and not is_measurement)

    @property
    def is_flag(self) -> bool:
        """One number or nothing, such as 1 or blank. The median would make that a constant."""
        return self.low == self.high and self.figures < self.cells
