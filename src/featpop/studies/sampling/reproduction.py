"""Observe the values that the undersampling paper publishes, for `reproduction.yaml`."""

from typing import Any

from featpop.data.store.datasets import labelled
from featpop.data.store.store import Store
from featpop.io.sources import official
from featpop.report.reproduction.claims import read_paper
from featpop.report.reproduction.ids2018 import WebAttackRun
from featpop.report.reproduction.tolerances import ERROR_RATE, Number, Outcome, yes_or_no
from featpop.report.reproduction.verdicts import publish_reproduction
from featpop.report.results import Results
from featpop.studies.sampling.ratios import PAPER_RATIOS
from featpop.studies.sampling.settings import Sampling

PAPER = read_paper(__file__)


def reproduce(results: Results, store: Store) -> dict[str, Any]:
    """Compare the run with the paper."""
    return publish_reproduction(results, PAPER, SamplingRun(results, store))


class SamplingRun(WebAttackRun):
    """A run of the undersampling study, with a method for each kind of value in the paper."""

    def __init__(self, results: Results, store: Store) -> None:
        super().__init__(results, store)
        web_strata = labelled(store, official.WEB_ATTACK_ROWS)
        self.web_datasets = [
            dataset
            for dataset, labels in self.config["datasets"].items()
            if (labelled(store, labels) == web_strata).all()
        ]
        self.results = results.only(dataset=self.web_datasets[:1] or list(self.config["datasets"]))

    def inputs(self) -> dict[str, bool]:
        """Return which of the paper's data and settings the run has."""
        settings, paper_classifiers = self.config["sampling"], Sampling().classifiers
        classifiers = settings["classifiers"]
        reached_ratios = set(self.results.table("ratios", reachable=True)["ratio"])
        return super().inputs() | {
            "dataset": bool(self.web_datasets),
            "ratios": reached_ratios == set(PAPER_RATIOS),
            "classifiers": len(classifiers) == len(paper_classifiers)
            and all(name in classifiers for name in paper_classifiers),
            "protocol": settings["protocol"] == "paper",
        }

    def imbalance(self) -> Number:
        """Count the normal rows for each row of a web attack."""
        sizes = self.results.table("data/datasets").iloc[0]
        return Number.exact(sizes["normal_rows"] / sizes["attack_rows"])

    def is_significant(self, term: str) -> Outcome:
        """Observe whether a term of the analysis of variance has a significant effect on AUC."""
        p_value = self.results.table("anova", metric="auc", term=term)["p"].item()
        return Outcome(yes_or_no(p_value < ERROR_RATE))
