"""One dataset's results, from which the sentences, tables and figures all derive."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from featpop.data.parquet import where
from featpop.evaluation.confusion import Confusion
from featpop.evaluation.statistics import MARGIN


@dataclass(frozen=True, eq=False)
class Results:
    dataset: str
    tidy: Mapping[str, pd.DataFrame]

    def rows(self, table: str, **values: object) -> pd.DataFrame:
        return where(self.tidy[table], dataset=self.dataset, **values)

    @cached_property
    def ratios(self) -> list[str]:
        """Those that ran, the mildest first."""
        return list(self.rows("ratios", reachable=True)["ratio"])

    @cached_property
    def classifiers(self) -> list[str]:
        return list(self.rows("evaluation")["classifier"].unique())

    @property
    def true_ratio(self) -> str:
        sizes = self.rows("datasets").iloc[0]
        ratio = sizes["normal_rows"] / sizes["attack_rows"]
        return f"{ratio:,.0f}:1" if ratio >= 100 else f"{ratio:.3g}:1"

    def mean(self, column: str, classifier: str, ratio: str) -> float:
        return float(self.rows("evaluation", classifier=classifier, ratio=ratio)[column].mean())

    def rates(self, classifier: str, ratio: str) -> dict[str, float]:
        """Of all test folds' verdicts together, since a fold with no alarm has no precision."""
        scores = self.rows("evaluation", classifier=classifier, ratio=ratio)
        return Confusion(**scores[["tp", "fn", "fp", "tn"]].sum()).rates()

    @cached_property
    def against_best(self) -> pd.DataFrame:
        """AUPRC, highest first. Unlike AUC, it feels the false alarms that a rare attack brings."""
        tests = self.rows("comparison", metric="auprc", against="best")
        return tests.sort_values("p", key=pd.notna).sort_values(
            "mean", ascending=False, kind="stable"
        )

    @cached_property
    def advice(self) -> pd.Series:
        """The best pair's classifier, at the lowest ratio that is shown to be as good."""
        own = where(self.against_best, classifier=self.against_best["classifier"].iloc[0])
        as_good = own[own["low"] > -MARGIN]
        return as_good.loc[as_good["ratio"].map(self.ratios.index).idxmax()]
