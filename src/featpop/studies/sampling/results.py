"""A view of one dataset's results, from which the sentences, tables and figures are made."""

import pandas as pd

from featpop.evaluation.confusion import Confusion
from featpop.evaluation.statistics import MARGIN
from featpop.report.results import Results
from featpop.studies.sampling.ratios import NO_UNDERSAMPLING
from featpop.tidy import where

SIGNIFICANCE_LEVEL = 0.05


def ratio_phrase(ratio: str) -> str:
    """Return a phrase such as "at 3:1", which says how a classifier was trained."""
    return "without undersampling" if ratio == NO_UNDERSAMPLING else f"at {ratio}"


def pair_phrase(pair: pd.Series) -> str:
    """Return a phrase such as "lightgbm at 3:1" for a row of results."""
    return f"{pair['classifier']} {ratio_phrase(pair['ratio'])}"


class DatasetResults(Results):
    """The study's results. Narrow them with `only(dataset=...)` before using what is added here."""

    @property
    def dataset(self) -> str:
        """The name of the dataset."""
        return self.narrowed["dataset"]

    @property
    def ratios(self) -> list[str]:
        """The ratios that the dataset can reach, with the mildest first."""
        return list(self.table("ratios", reachable=True)["ratio"])

    @property
    def classifiers(self) -> list[str]:
        """The names of the classifiers that were tested."""
        return list(self.table("evaluation")["classifier"].unique())

    @property
    def true_ratio(self) -> str:
        """The ratio of normal to attack rows before undersampling, as text such as "6.66:1"."""
        sizes = self.table("data/datasets").iloc[0]
        ratio = sizes["normal_rows"] / sizes["attack_rows"]
        return f"{ratio:,.0f}:1" if ratio >= 100 else f"{ratio:.3g}:1"

    def mean(self, column: str, classifier: str, ratio: str) -> float:
        """Return the mean of a column of the table `evaluation` over one pair's test folds."""
        return float(self.table("evaluation", classifier=classifier, ratio=ratio)[column].mean())

    def pooled_rates(self, classifier: str, ratio: str) -> dict[str, float]:
        """Return one pair's rates, such as recall, from the verdicts of all test folds together.

        A mean over the folds would not do, since a fold with no flagged row has no precision.
        """
        scores = self.table("evaluation", classifier=classifier, ratio=ratio)
        return Confusion(**scores[["tp", "fn", "fp", "tn"]].sum()).rates()

    @property
    def tests_against_best(self) -> pd.DataFrame:
        """Each pair's t-test against the pair with the best AUPRC, with the highest AUPRC first.

        Unlike AUC, AUPRC is sensitive to the false alarms that come with a rare attack.
        """
        tests = self.table("comparison", metric="auprc", against="best")
        # The best pair has no p-value. Putting it first keeps it ahead of any pair that ties.
        best_first = tests.sort_values("p", key=pd.notna)
        return best_first.sort_values("mean", ascending=False, kind="stable")

    @property
    def advice(self) -> pd.Series:
        """The recommended pair, as its row of `tests_against_best`.

        It is the best pair's classifier, at the lowest ratio that is shown to be as good.
        """
        tests = self.tests_against_best
        best_classifier_tests = where(tests, classifier=tests["classifier"].iloc[0])
        as_good = best_classifier_tests[best_classifier_tests["low"] > -MARGIN]
        ratio_positions = as_good["ratio"].map(self.ratios.index)
        return as_good.loc[ratio_positions.idxmax()]
