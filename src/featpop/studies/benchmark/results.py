"""The tidy results of a benchmark, with the views that its sentences, tables and figures share."""

from collections.abc import Collection
from functools import cached_property

import pandas as pd

from featpop.phrases import names
from featpop.report.results import Results
from featpop.studies.benchmark.settings import METRIC_TITLES, Benchmark
from featpop.studies.benchmark.statistics import result_matrix


class BenchmarkResults(Results):
    """The results of the study `benchmark`."""

    @cached_property
    def settings(self) -> Benchmark:
        """The config's section `benchmark`."""
        return Benchmark(**self.config["benchmark"])

    @property
    def selectors(self) -> list[str]:
        """The names of the selectors, in the order of the config."""
        return list(map(str, self.settings.selectors))

    @property
    def networks(self) -> list[str]:
        """The names of the networks, in the order of the config."""
        return list(self.config["networks"])

    @property
    def lead_classifier(self) -> str:
        """The classifier of the answer and the figures."""
        return str(self.settings.classifiers[0])

    @property
    def metric_title(self) -> str:
        """The name of the metric of the answer, as it stands in a sentence."""
        return METRIC_TITLES[self.settings.metric]

    @staticmethod
    def sizes_phrase(sizes: Collection[int]) -> str:
        """Return a phrase such as "2, 4 and 8 features"."""
        return f"{names(sizes, len(sizes))} {'feature' if list(sizes) == [1] else 'features'}"

    def matrix(self, metric: str, size: int, classifier: str) -> pd.DataFrame:
        """Return the results of one size and classifier, as networks x selectors."""
        means = self.table("means", size=size, classifier=classifier, selector=self.selectors)
        return result_matrix(means, metric).loc[self.networks, self.selectors]

    def lead_rows(self, table: str, **values: object) -> pd.DataFrame:
        """Return the rows of `ranks` or `comparison` for the answer's metric and classifier."""
        return self.table(
            table, metric=self.settings.metric, classifier=self.lead_classifier, **values
        )
