"""The figures of the CCAID study."""

from collections.abc import Iterator, Sequence

import seaborn as sns
from matplotlib.ticker import PercentFormatter

from featpop.report.figures import Drawing, legend_above, panels, series
from featpop.studies.ccaid.split_results import SplitResults


def figures(splits: Sequence[SplitResults]) -> Iterator[Drawing]:
    """Yield the figures of accuracy and of confusion, each with a panel for each split."""
    yield _accuracy_plot(splits)
    yield _confusion_plot(splits)


def _accuracy_plot(splits: Sequence[SplitResults]) -> Drawing:
    """Draw the accuracy of the binary engine and of each baseline, on both sets of features."""
    n_classifiers = splits[0].table("evaluation")["classifier"].nunique()
    titles = [results.title.capitalize() for results in splits]
    figure, axes_by_title = panels(titles, height=0.5 + 0.16 * n_classifiers, sharey=True)
    for results, axes in zip(splits, axes_by_title.values(), strict=True):
        scores = results.table("evaluation")
        sns.scatterplot(
            scores.assign(features=scores["features"] + " features"),
            x="accuracy",
            y="classifier",
            hue="features",
            style="features",
            **series(scores["features"] + " features"),
            s=20,
            ax=axes,
        )
        axes.set(xlabel="Accuracy", ylabel=None)
        # Passing `clip_on=False` to Seaborn would upset the layout.
        axes.collections[0].set_clip_on(False)
        axes.set_xlim(right=min(1, axes.get_xlim()[1]))
        axes.xaxis.set_major_formatter(PercentFormatter(xmax=1))
    legend_above(figure)
    caption = (
        "Accuracy is the share of test rows that are correctly called attack or normal. CCAID's own"
        " classifier is binary_engine."
    )
    return Drawing("accuracy", "The accuracy of CCAID and of other classifiers", caption, figure)


def _confusion_plot(splits: Sequence[SplitResults]) -> Drawing:
    """Draw the chain's confusion matrix as a heat map."""
    matrices = [results.confusion_matrix("chain") for results in splits]
    most_categories = max(len(matrix) for matrix in matrices)
    titles = [results.title.capitalize() for results in splits]
    figure, axes_by_title = panels(titles, height=0.7 + 0.2 * most_categories, columns=1)
    for matrix, axes in zip(matrices, axes_by_title.values(), strict=True):
        shares_of_category = matrix.div(matrix.sum(axis=1), axis=0)
        sns.heatmap(
            shares_of_category,
            annot=matrix,
            fmt=",",
            cmap="Blues",
            vmin=0,
            vmax=1,
            cbar=False,
            linewidths=0.5,
            ax=axes,
        )
        axes.set(xlabel="Class named by CCAID", ylabel="True class")
        axes.tick_params(axis="y", rotation=0)
    caption = (
        "Each cell counts test rows. A darker cell holds a larger share of its true class. Both"
        " engines run in turn, on the selected features."
    )
    return Drawing("confusion", "Which classes CCAID mistakes for each other", caption, figure)
