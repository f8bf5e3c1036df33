"""The confusion matrix of two classes, and the rates that follow from it."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np


@dataclass(frozen=True)
class Confusion:
    """The numbers of right and wrong verdicts. The positive rows are usually the attack rows."""

    tp: int
    """True positives: the positive rows that were flagged."""
    fn: int
    """False negatives: the positive rows that were missed."""
    fp: int
    """False positives: the negative rows that were flagged."""
    tn: int
    """True negatives: the negative rows that were not flagged."""

    @classmethod
    def of(cls, positive: Any, flagged: Any, rows: Any) -> "Confusion":
        """Add up a table in which each entry stands for some rows of one class and one verdict.

        For each entry, the mask `positive` tells whether its rows are positive, the mask `flagged`
        tells whether they were flagged, and `rows` gives their number.
        """
        return cls(
            tp=int(rows[positive & flagged].sum()),
            fn=int(rows[positive & ~flagged].sum()),
            fp=int(rows[~positive & flagged].sum()),
            tn=int(rows[~positive & ~flagged].sum()),
        )

    def rates(self) -> dict[str, float]:
        """Return the usual rates and the four counts, by name. A rate of no rows is NaN.

        `fpr` is the false-alarm rate, `fnr` is the share of positive rows that were missed, and
        `far` is the mean of those two.

        >>> rates = Confusion(tp=8, fn=2, fp=4, tn=36).rates()
        >>> rates["recall"], rates["fpr"], rates["accuracy"], round(rates["far"], 2)
        (0.8, 0.1, 0.88, 0.15)
        """
        fpr = _share(self.fp, rest=self.tn)
        fnr = _share(self.fn, rest=self.tp)
        return {
            "accuracy": _share(self.tp + self.tn, rest=self.fp + self.fn),
            "error": _share(self.fp + self.fn, rest=self.tp + self.tn),
            "precision": _share(self.tp, rest=self.fp),
            "recall": _share(self.tp, rest=self.fn),
            "fpr": fpr,
            "fnr": fnr,
            "far": (fpr + fnr) / 2,
        } | vars(self)

    def summaries(self) -> dict[str, float]:
        """Return the F1 score as `f1`, and Matthews' correlation coefficient as `mcc`.

        Where the coefficient is undefined it is 0, as in scikit-learn.
        """
        tp, fn, fp, tn = self.tp, self.fn, self.fp, self.tn
        denominator = math.sqrt((tp + fp) * (tp + fn) * (tn + fp) * (tn + fn))
        return {"f1": _share(2 * tp, rest=fp + fn), "mcc": (tp * tn - fp * fn) / (denominator or 1)}


def _share(count: int, rest: int) -> float:
    """Return count / (count + rest), or NaN if both are 0."""
    return count / (count + rest) if count + rest else np.nan
