"""The rates that follow from verdicts."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np


@dataclass(frozen=True)
class Confusion:
    tp: int
    fn: int
    fp: int
    tn: int

    @classmethod
    def of(cls, real: Any, said: Any, rows: Any) -> "Confusion":
        """From groups of rows: whether each is positive, is said to be, and its size."""
        cells = (real & said, real & ~said, ~real & said, ~real & ~said)
        return cls(*(int(rows[cell].sum()) for cell in cells))

    def rates(self) -> dict[str, float]:
        """The counts and their rates. A rate of no rows is NaN.

        >>> rates = Confusion(tp=8, fn=2, fp=4, tn=36).rates()
        >>> rates["recall"], rates["fpr"], rates["accuracy"], round(rates["far"], 2)
        (0.8, 0.1, 0.88, 0.15)
        """
        fpr, fnr = _share(self.fp, self.tn), _share(self.fn, self.tp)
        return {
            "accuracy": _share(self.tp + self.tn, self.fp + self.fn),
            "error": _share(self.fp + self.fn, self.tp + self.tn),
            "precision": _share(self.tp, self.fp),
            "recall": _share(self.tp, self.fn),
            "fpr": fpr,
            "fnr": fnr,
            "far": (fpr + fnr) / 2,
        } | vars(self)

    def summaries(self) -> dict[str, float]:
        """F1 and Matthews' correlation, which is 0 where undefined, as in scikit-learn."""
        tp, fn, fp, tn = self.tp, self.fn, self.fp, self.tn
        spread = math.sqrt((tp + fp) * (tp + fn) * (tn + fp) * (tn + fn))
        return {"f1": _share(2 * tp, fp + fn), "mcc": (tp * tn - fp * fn) / (spread or 1)}


def _share(part: int, rest: int) -> float:
    return part / (part + rest) if part + rest else np.nan
