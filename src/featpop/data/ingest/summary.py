"""Summarise the cells of a column batch by batch, to tell numbers from text."""

import math
from collections import Counter
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from featpop.io.cells import IPV4_ADDRESS, LIST, REGROUPED, numbers, texts

MAX_CODES = 20
"""A column with no more distinct numbers than this may hold codes rather than measurements."""
MAX_COMMON_WORDS = 20
"""How many of a column's words are remembered."""


@dataclass
class Summary:
    """Counts of what a column's cells hold: numbers, words, or nothing."""

    n_cells: int = 0
    n_numbers: int = 0
    """The number of cells that hold a number."""
    n_words: int = 0
    """The number of cells that hold neither a number nor a sign for a missing value."""
    n_lists: int = 0
    """The number of those words that are lists of numbers, such as `80,443,22`."""
    damaged_number: str | None = None
    """A word that looks like a number damaged by a spreadsheet, if most words of a batch did."""
    low: float = math.inf
    """The smallest number."""
    high: float = -math.inf
    """The largest number."""
    distinct: list[float] = field(default_factory=list)
    """Up to `MAX_CODES + 1` distinct numbers, which is enough to tell whether there are more."""
    common_words: dict[str, int] = field(default_factory=dict)
    """The commonest words, each with its number of cells."""

    @classmethod
    def from_cells(cls, cells: pa.Array, decimal: str | None = ".") -> "Summary":
        """Summarise cells that have not been read as numbers yet."""
        values, word_rows = numbers(cells, decimal)
        summary = cls()
        summary.add(values, texts(cells.take(word_rows)))
        return summary

    def add(self, values: NDArray[np.float64], words: pa.Array | None = None) -> None:
        """Count another batch of cells.

        `values` has each cell's number, or NaN if it has none. `words` lists the words among them.
        """
        is_missing = np.isnan(values)
        present = values[~is_missing] if is_missing.any() else values
        batch = Summary(n_cells=len(values), n_numbers=len(present))
        if len(present):
            batch.low, batch.high = float(present.min()), float(present.max())
            if len(self.distinct) <= MAX_CODES:
                is_constant = batch.low == batch.high
                distinct = present[:1] if is_constant else pc.unique(pa.array(present))
                batch.distinct = np.asarray(distinct)[: MAX_CODES + 1].tolist()
        if words is not None and len(words):
            batch.n_words = len(words)
            batch.n_lists = pc.match_substring_regex(words, LIST).true_count
            regrouped = words.filter(pc.match_substring_regex(words, REGROUPED))
            damaged = regrouped.filter(pc.invert(pc.match_substring_regex(regrouped, IPV4_ADDRESS)))
            if 2 * len(damaged) > len(words):
                batch.damaged_number = damaged[0].as_py()
            commonest = words.value_counts().sort("descending", by="counts")[:MAX_COMMON_WORDS]
            batch.common_words = {word["values"]: word["counts"] for word in commonest.to_pylist()}
        self.merge(batch)

    def merge(self, addition: "Summary") -> None:
        """Add the counts of another summary to this one."""
        self.n_cells += addition.n_cells
        self.n_numbers += addition.n_numbers
        self.n_words += addition.n_words
        self.n_lists += addition.n_lists
        self.damaged_number = self.damaged_number or addition.damaged_number
        self.low = min(self.low, addition.low)
        self.high = max(self.high, addition.high)
        self.distinct = sorted({*self.distinct, *addition.distinct})[: MAX_CODES + 1]
        if addition.common_words:
            word_counts = Counter(self.common_words) + Counter(addition.common_words)
            self.common_words = dict(word_counts.most_common(MAX_COMMON_WORDS))

    @property
    def is_text(self) -> bool:
        """Whether the column holds categories. If not, any words in it count as missing numbers.

        >>> Summary.from_cells(pa.array([*map(str, range(90)), *["timeout"] * 10])).is_text
        False
        >>> Summary.from_cells(pa.array([*"123" * 30, *["other"] * 10])).is_text
        True
        """
        has_one_number = self.low == self.high
        if self.n_words and has_one_number:
            return True
        # One stray word is tolerated for every 20 numbers, and at least one from 3 numbers on.
        tolerated_words = max(self.n_numbers // 20, 1) if self.n_numbers > 2 else 0
        if self.n_lists > tolerated_words:
            return True
        is_measurement = self.n_numbers >= self.n_words and len(self.distinct) > MAX_CODES
        return self.n_words > tolerated_words and not is_measurement

    @property
    def is_flag(self) -> bool:
        """Whether some cells hold one and the same number and the rest hold none, as in 1 or blank.

        Such a column is treated as categorical, since filling in its median would make it constant.
        """
        return self.low == self.high and self.n_numbers < self.n_cells
