"""The study's figures."""

from collections.abc import Iterator

import seaborn as sns
from matplotlib.ticker import PercentFormatter

from featpop.report.figures import ACCENT, GREY, WARM, Drawing, legend_above, panels
from featpop.report.results import Results

KINDS = {"observed_recall": "observed", "predicted_recall": "predicted by the meta-learner"}


def figures(results: Results) -> Iterator[Drawing]:
    recall = results.table("recall")
    figure, grid = panels(["Recall", "False alarms"], 0.5 + 0.27 * len(recall), sharey=True)
    both = recall.rename(columns=KINDS).melt("algorithm", list(KINDS.values()))
    axes = sns.barplot(
        both, x="value", y="algorithm", hue="variable", palette=[ACCENT, GREY], ax=grid["Recall"]
    )
    for bars in axes.containers:
        axes.bar_label(bars, fmt="%.3f", padding=2, size=6)
    axes.set(xlim=(0, 1.25), xticks=[0, 0.5, 1])
    sns.barplot(
        recall, x="false_alarms", y="algorithm", color=WARM, width=0.4, ax=grid["False alarms"]
    )
    grid["False alarms"].xaxis.set_major_formatter(PercentFormatter(1))
    for axes in grid.values():
        axes.set(xlabel=None, ylabel=None)
    legend_above(figure)
    caption = "The paper's Figure 7, with the false alarms beside it. Means over the splits."
    yield Drawing("recall", "Observed and predicted recall on the target", caption, figure)
