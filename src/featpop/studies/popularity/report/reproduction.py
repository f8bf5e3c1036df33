"""Observe the values that the feature popularity paper publishes, for `reproduction.yaml`."""

from collections.abc import Callable
from typing import Any

import pandas as pd

from featpop.learners.catalog import PAPER_CLASSIFIERS
from featpop.report.reproduction.claims import read_paper
from featpop.report.reproduction.ids2018 import WebAttackRun
from featpop.report.reproduction.tolerances import Number, Outcome, yes_or_no
from featpop.report.reproduction.verdicts import publish_reproduction
from featpop.selection import RANKERS
from featpop.selection.pools import scopes
from featpop.selection.voting import similarity
from featpop.studies.popularity.report.results import PopularityResults
from featpop.tidy import where

PAPER = read_paper(__file__)
CASE = ["classifier", "dataset"]
"""The columns that identify one of the 15 cases of the paper's Table 13."""
EVALUATED_FST_A = [4, 5]
"""The paper evaluates only the four lists on which this many rankers agree."""
FEWEST_DRAWS = 20
"""Fewer undersamples could not show that a result occurs in less than 5% of them."""
FEWEST_COLUMNS = 79
"""An official file has 80 columns or more, of which a copy may lack the time."""


def reproduce(
    results: PopularityResults, agreement_lists: pd.DataFrame, popularity_lists: pd.DataFrame
) -> dict[str, Any]:
    """Compare the run with the paper, given the lists of the paper's vote in every scope."""
    run = PopularityRun(results, agreement_lists, popularity_lists)
    return publish_reproduction(results, PAPER, run)


class PopularityRun(WebAttackRun):
    """A run of the popularity study, with a method for each kind of value in the paper."""

    def __init__(
        self,
        results: PopularityResults,
        agreement_lists: pd.DataFrame,
        popularity_lists: pd.DataFrame,
    ) -> None:
        super().__init__(results, results.store)
        self.results = results
        self.agreement_lists = where(agreement_lists, method="paper")
        self.popularity_lists = where(popularity_lists, method="paper")
        # The first scope is the undersample that gives the run's own lists.
        all_scopes = scopes(results.settings.draws)
        self.undersamples = [scope.name for scope in all_scopes if scope.kind != "shuffled"]

    def inputs(self) -> dict[str, bool]:
        """Return which of the paper's data and settings the run has."""
        settings, evaluation = self.results.settings, self.config["evaluation"]
        # A component with parameters of its own is a mapping here, and so matches no name.
        rankers, classifiers = map(self.config["popularity"].get, ("rankers", "classifiers"))
        has_all_columns = all(len(file.header) >= FEWEST_COLUMNS for file in self.store.files)
        return super().inputs() | {
            "columns": has_all_columns and not any(map(self.config["data"].get, ("drop", "keep"))),
            "datasets": bool(self.results.web_attacks),
            "vote": "paper" in settings.methods
            and len(rankers) == len(RANKERS)
            and all(name in rankers for name in RANKERS)
            and settings.top_n[0] == 20
            and {4, 5, 6, 7} <= set(settings.fst_a)
            and {2, 3} <= set(settings.ds_a),
            "draws": settings.draws >= FEWEST_DRAWS,
            "classifiers": all(name in classifiers for name in PAPER_CLASSIFIERS),
            "protocol": "paper" in settings.protocols
            and evaluation["balancing"] == "undersample"
            and evaluation["folds"] == 5
            and evaluation["repeats"] >= 10,
        }

    def features(self) -> Number:
        """Count the features that remain after the paper's preparation."""
        return Number.exact(len(self.store.features))

    def list_length(self, **name: Any) -> Number:
        """Count the features of the list that `_lists` finds under this name."""
        lengths = [len(features) for features in self._lists(**name)]
        return Number.repeated(lengths[0], lengths, "undersamples")

    def is_listed(self, feature: str, **name: Any) -> Outcome:
        """Observe whether a feature is on the list of this name."""
        return _over_undersamples([yes_or_no(feature in listed) for listed in self._lists(**name)])

    def is_empty(self, **name: Any) -> Outcome:
        """Observe whether the list of this name is empty."""
        return _over_undersamples([yes_or_no(not listed) for listed in self._lists(**name)])

    def most_alike(self, fst_a: int) -> Outcome:
        """Name the pair of attacks whose agreement lists are most alike, or all pairs that tie."""
        label_of = {dataset: label for label, dataset in self.results.web_attacks.items()}
        agreement = self.agreement_lists.assign(dataset=lambda rows: rows["dataset"].map(label_of))
        winners = []
        for scope in self.undersamples:
            lists = where(agreement, scope=scope)
            pairs = similarity(lists, ["paper"], [fst_a], list(label_of.values()))
            pairs = pairs.query("dataset_a < dataset_b")
            best = pairs[pairs["jaccard"] == pairs["jaccard"].max()]
            winners.append("; ".join(best["dataset_a"] + " and " + best["dataset_b"]) or "none")
        return _over_undersamples(winners)

    def largest_loss(self, **name: int) -> Number | Outcome:
        """Find the most AUC that the best of the lists with this name loses in any case."""
        tests = self._of_paper("comparison", method="paper", **{"fst_a": EVALUATED_FST_A} | name)
        if tests.empty:
            return Outcome("no list of two or more features")
        # The differences are a list's AUC minus that of all features, so a loss is negative.
        worst = tests.groupby(CASE)[["difference", "high", "low"]].max().min()
        return Number(-worst["difference"], -worst["high"], -worst["low"], "the spread over folds")

    def wins(self) -> Number:
        """Count the cases in which some list has a higher mean AUC than all features."""
        overall, by_repeat = self._overall_and_by_repeat(_count_wins)
        return Number.repeated(overall, by_repeat, "repeats")

    def best_classifier(self) -> Outcome:
        """Name the classifier with the highest mean AUC over all lists and attacks."""
        overall, by_repeat = self._overall_and_by_repeat(
            lambda scores: scores.groupby("classifier")["auc"].mean().idxmax()
        )
        return Outcome(overall, by_repeat, "repeats")

    def _lists(self, fst_a: int, ds_a: int | None = None, label: str = "") -> list[set[str]]:
        """Return each undersample's popularity list, or its agreement list for a `label`."""
        if label:
            rows = where(self.agreement_lists, fst_a=fst_a, dataset=self.results.web_attacks[label])
        else:
            rows = where(self.popularity_lists, fst_a=fst_a, ds_a=ds_a)
        return [set(where(rows, scope=scope)["feature"]) for scope in self.undersamples]

    def _of_paper(self, table: str, **values: object) -> pd.DataFrame:
        """Return a table's rows for the paper's protocol and classifiers."""
        classifiers = list(PAPER_CLASSIFIERS)
        return self.results.table(table, protocol="paper", classifier=classifiers, **values)

    def _overall_and_by_repeat(
        self, summarise: Callable[[pd.DataFrame], Any]
    ) -> tuple[Any, list[Any]]:
        """Apply a function to all scores behind Table 13, and to those of each repeat."""
        of_lists = self._of_paper("evaluation", method="paper", fst_a=EVALUATED_FST_A)
        scores = pd.concat([self._of_paper("evaluation", method="all"), of_lists])
        return summarise(scores), [summarise(rows) for _, rows in scores.groupby("repeat")]


def _over_undersamples(outcomes: list[str]) -> Outcome:
    return Outcome(outcomes[0], outcomes, "undersamples")


def _count_wins(scores: pd.DataFrame) -> int:
    """Count the cases in which the best list's mean AUC is above that of all features."""
    of_all_features = where(scores, method="all").groupby(CASE)["auc"].mean()
    of_lists = where(scores, method="paper").groupby([*CASE, "fst_a", "ds_a"])["auc"].mean()
    return int((of_lists.groupby(CASE).max() - of_all_features > 0).sum())
