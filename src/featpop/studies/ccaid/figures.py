"""The study's figures."""

from collections.abc import Iterator, Sequence

import seaborn as sns
from matplotlib.ticker import PercentFormatter

from featpop.report.figures import ACCENT, GREY, Drawing, legend_above, panels
from featpop.studies.ccaid.results import SplitResults


def figures(every: Sequence[SplitResults]) -> Iterator[Drawing]:
    yield _accuracy(every)
    yield _matrices(every)


def _accuracy(every: Sequence[SplitResults]) -> Drawing:
    height = 0.5 + 0.16 * every[0].table("evaluation")["classifier"].nunique()
    figure, grid = panels([results.title.capitalize() for results in every], height, sharey=True)
    for results, axes in zip(every, grid.values(), strict=True):
        scores = results.table("evaluation")
        sns.scatterplot(
            scores.assign(features=scores["features"] + " features"),
            x="accuracy",
            y="classifier",
            hue="features",
            style="features",
            palette=[GREY, ACCENT],
            s=20,
            ax=axes,
        ).set(xlabel="Accuracy", ylabel=None)
        axes.collections[0].set_clip_on(False)  # as an option, it would upset the layout
        axes.set_xlim(right=min(1, axes.get_xlim()[1]))
        axes.xaxis.set_major_formatter(PercentFormatter(1))
    legend_above(figure)
    return Drawing("accuracy", "CCAID and its baselines", "Attack or normal.", figure)


def _matrices(every: Sequence[SplitResults]) -> Drawing:
    size = max(len(results.matrix("chain")) for results in every)
    titles = [results.title.capitalize() for results in every]
    figure, grid = panels(titles, 0.7 + 0.2 * size, columns=1)
    for results, axes in zip(every, grid.values(), strict=True):
        matrix = results.matrix("chain")
        shares = matrix.div(matrix.sum(axis=1), axis=0)
        style = {"cmap": "Blues", "vmin": 0, "vmax": 1, "cbar": False, "linewidths": 0.5}
        sns.heatmap(shares, annot=matrix, fmt=",", ax=axes, **style).set(
            xlabel="Verdict", ylabel=None
        )
        axes.tick_params(axis="y", rotation=0)
    caption = (
        "Rows by category and verdict, on the selected features. Shade is the category's share."
    )
    return Drawing("confusion", "Both engines in turn", caption, figure)
