"""What the study's sentences, tables and figures ask of one dataset's results."""

import pandas as pd

from featpop.evaluation.confusion import Confusion
from featpop.evaluation.statistics import MARGIN
from featpop.report.results import Results
from featpop.tidy import where


class DatasetResults(Results):
    """Narrowed by `only(dataset=...)`."""

    @property
    def dataset(self) -> str:
        return self.narrowed["dataset"]

    @property
    def ratios(self) -> list[str]:
        """Those that ran, the mildest first."""
        return list(self.table("ratios", reachable=True)["ratio"])

    @property
    def classifiers(self) -> list[str]:
        return list(self.table("evaluation")["classifier"].unique())

    @property
    def true_ratio(self) -> str:
        sizes = self.table("data/datasets").iloc[0]
        ratio = sizes["normal_rows"] / sizes["attack_rows"]
        return f"{ratio:,.0f}:1" if ratio >= 100 else f"{ratio:.3g}:1"

    def mean(self, column: str, classifier: str, ratio: str) -> float:
        return float(self.table("evaluation", classifier=classifier, ratio=ratio)[column].mean())

    def rates(self, classifier: str, ratio: str) -> dict[str, float]:
        """Of all test folds' verdicts together, since a fold with no alarm has no precision."""
        scores = self.table("evaluation", classifier=classifier, ratio=ratio)
        return Confusion(**scores[["tp", "fn", "fp", "tn"]].sum()).rates()

    @property
    def against_best(self) -> pd.DataFrame:
        """AUPRC, highest first. Unlike AUC, it feels the false alarms that a rare attack brings."""
        tests = self.table("comparison", metric="auprc", against="best")
        return tests.sort_values("p", key=pd.notna).sort_values(
            "mean", ascending=False, kind="stable"
        )

    @property
    def advice(self) -> pd.Series:
        """The best pair's classifier, at the lowest ratio that is shown to be as good."""
        of_best = where(self.against_best, classifier=self.against_best["classifier"].iloc[0])
        as_good = of_best[of_best["low"] > -MARGIN]
        return as_good.loc[as_good["ratio"].map(self.ratios.index).idxmax()]
