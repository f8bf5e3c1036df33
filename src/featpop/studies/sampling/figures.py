"""The figures of the undersampling study."""

from collections.abc import Iterator, Sequence

import seaborn as sns

from featpop.io.names import slug
from featpop.report.figures import Drawing, legend_above, panels, series
from featpop.studies.sampling.results import DatasetResults
from featpop.studies.sampling.settings import METRICS


def figures(datasets: Sequence[DatasetResults]) -> Iterator[Drawing]:
    """Yield an interaction plot and a box plot for each dataset."""
    for results in datasets:
        yield _interaction_plot(results)
        yield _box_plot(results)


def _interaction_plot(results: DatasetResults) -> Drawing:
    """Draw each metric's mean against the ratio, with a line for each classifier."""
    scores = results.table("evaluation")
    figure, axes_by_title = panels(list(METRICS.values()), height=1.7, columns=1)
    for metric, title in METRICS.items():
        axes = axes_by_title[title]
        sns.lineplot(
            scores,
            x="ratio",
            y=metric,
            hue="classifier",
            style="classifier",
            dashes=False,
            errorbar=None,
            sort=False,
            **series(scores["classifier"]),
            ax=axes,
        )
        axes.set(xlabel="Training ratio", ylabel=None)
    legend_above(figure)
    return Drawing(
        name=f"{slug(results.dataset)}_interaction",
        title=f"Mean scores by training ratio ({results.dataset})",
        caption=(
            "Each point is a mean over the test folds. Where two lines are not parallel, the ratio"
            " affects the two classifiers differently."
        ),
        figure=figure,
    )


def _box_plot(results: DatasetResults) -> Drawing:
    """Draw each metric's spread over the test folds, with a box for each pair."""
    scores = results.table("evaluation")
    n_pairs = len(scores.groupby(["classifier", "ratio"]))
    height = 0.6 + 0.055 * n_pairs
    figure, axes_by_title = panels(list(METRICS.values()), height, sharey=True)
    for metric, title in METRICS.items():
        axes = axes_by_title[title]
        sns.boxplot(
            scores,
            x=metric,
            y="classifier",
            hue="ratio",
            palette="crest_r",
            linewidth=0.3,
            fliersize=0.7,
            ax=axes,
        )
        axes.set(xlabel=None, ylabel=None)
    legend_above(figure)
    return Drawing(
        name=f"{slug(results.dataset)}_boxes",
        title=f"How the scores vary between test folds ({results.dataset})",
        caption=(
            "Each box covers the middle half of the test folds' scores for one classifier, and its"
            " colour gives the training ratio."
        ),
        figure=figure,
    )
