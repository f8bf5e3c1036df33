"""Observe the values that the algorithm selection paper publishes, for `reproduction.yaml`."""

from typing import Any

from featpop.report.reproduction.claims import read_paper
from featpop.report.reproduction.tolerances import Number
from featpop.report.reproduction.verdicts import PaperRun, publish_reproduction
from featpop.report.results import Results
from featpop.studies.algorithm_selection.settings import SUBSETS, TARGET

PAPER = read_paper(__file__)
KDD_TEST_ROWS = 22_544
KDD_TRAIN_ROWS = 125_973
ALGORITHMS = {"decision_tree", "random_forest", "naive_bayes", "svm", "svr"}
SMALL_TABLE_ROWS = [303, 569, 3656, 4601, 5000]
"""The sizes by which the paper's tables are recognised: heart, cancer, Framingham, spam, loan."""


def reproduce(results: Results) -> dict[str, Any]:
    """Compare the run with the paper."""
    return publish_reproduction(results, PAPER, SelectionRun(results))


class SelectionRun(PaperRun):
    """A run of the algorithm selection study, with a method for each kind of value in the paper."""

    def __init__(self, results: Results) -> None:
        self.results = results
        self.recall = results.table("recall").set_index("algorithm")
        self.target = results.table("meta_features", role=TARGET).iloc[0]

    def has_papers_data(self) -> bool:
        """Return whether the target has NSL-KDD's format, and no more rows than KDDTest+."""
        is_nsl_kdd = self.results.config["data"]["format"] == "nsl-kdd"
        return is_nsl_kdd and self.target["all_rows"] <= KDD_TEST_ROWS

    def is_sample(self) -> bool:
        """Return whether the run lacks any row of the paper's target."""
        return self.target["rows"] < KDD_TEST_ROWS

    def inputs(self) -> dict[str, bool]:
        """Return which of the paper's data and settings the run has."""
        rows = self.results.table("meta_features", role="repository").set_index("dataset")["rows"]
        is_subset = rows.index.isin(SUBSETS)
        # A subset that `max_rows` has cut down hides how many rows it had.
        is_cut_down = rows[is_subset].max() == self.results.config[self.results.study]["max_rows"]
        has_training_file = rows[is_subset].sum() == KDD_TRAIN_ROWS or is_cut_down
        return {
            "target": not self.is_sample(),
            "algorithms": set(self.recall.index) == ALGORITHMS,
            "repository": has_training_file and sorted(rows[~is_subset]) == SMALL_TABLE_ROWS,
            "subsets": False,
            "rules": False,
        }

    def mean_recall(self, algorithm: str) -> Number:
        """Observe an algorithm's mean recall over the splits of the target."""
        splits = self.results.table("splits", dataset=TARGET, algorithm=algorithm)
        return Number.mean(splits["recall"], "splits")

    def observed_rank(self, algorithm: str) -> Number:
        """Observe an algorithm's rank. Algorithms whose ranges overlap may swap places."""
        recall = self.mean_recall(algorithm)
        rivals = [self.mean_recall(name) for name in self.recall.index if name != algorithm]
        best_rank = 1 + sum(rival.low > recall.high for rival in rivals)
        worst_rank = 1 + sum(rival.high >= recall.low for rival in rivals)
        return Number(self.recall["observed_rank"][algorithm], best_rank, worst_rank, recall.spread)

    def efficiency(self, algorithm: str) -> Number:
        """Observe an algorithm's mean recall as a fraction of the best one."""
        recall, best = self.mean_recall(algorithm), self.recall["observed_recall"].max()
        return Number(recall.value / best, recall.low / best, recall.high / best, recall.spread)

    def meta_learner_rank(self, algorithm: str) -> Number:
        """Observe the rank that the meta-learner predicts for an algorithm."""
        return Number.exact(self.recall["meta_learner_rank"][algorithm])
