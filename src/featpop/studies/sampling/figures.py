"""The study's figures."""

from collections.abc import Iterator, Sequence

import seaborn as sns

from featpop.io.names import slug
from featpop.report.figures import Drawing, legend_above, panels, series
from featpop.studies.sampling.results import DatasetResults
from featpop.studies.sampling.settings import METRICS


def figures(every: Sequence[DatasetResults]) -> Iterator[Drawing]:
    for results in every:
        yield _interaction(results)
        yield _boxes(results)


def _interaction(results: DatasetResults) -> Drawing:
    figure, grid = panels(list(METRICS.values()), 1.7, columns=1)
    for metric, name in METRICS.items():
        sns.lineplot(
            results.table("evaluation"),
            x="ratio",
            y=metric,
            hue="classifier",
            style="classifier",
            dashes=False,
            errorbar=None,
            sort=False,
            **series(results.table("evaluation")["classifier"]),
            ax=grid[name],
        ).set(xlabel="Training ratio", ylabel=None)
    legend_above(figure)
    return Drawing(
        f"{slug(results.dataset)}_interaction",
        f"Ratio and classifier: {results.dataset}",
        "Means over the test folds. Lines that are not parallel are an interaction.",
        figure,
    )


def _boxes(results: DatasetResults) -> Drawing:
    pairs = results.table("evaluation").groupby(["classifier", "ratio"])
    figure, grid = panels(list(METRICS.values()), 0.6 + 0.055 * len(pairs), sharey=True)
    for metric, name in METRICS.items():
        sns.boxplot(
            results.table("evaluation"),
            x=metric,
            y="classifier",
            hue="ratio",
            palette="crest_r",
            linewidth=0.3,
            fliersize=0.7,
            ax=grid[name],
        ).set(xlabel=None, ylabel=None)
    legend_above(figure)
    return Drawing(
        f"{slug(results.dataset)}_boxes",
        f"Scores by training ratio: {results.dataset}",
        "Each box holds the test folds of one classifier and ratio.",
        figure,
    )
