"""The figure of the study's section of the report."""

from collections.abc import Iterator

import seaborn as sns
from matplotlib.ticker import PercentFormatter

from featpop.report.figures import ACCENT, GREY, WARM, Drawing, legend_above, panels
from featpop.report.results import Results

_LEGEND_TITLES = {
    "observed_recall": "observed",
    "predicted_recall": "predicted by the meta-learner",
}


def draw_figures(results: Results) -> Iterator[Drawing]:
    """Yield the figure of each algorithm's recall and false alarms on the target."""
    target = results.table("recall")
    height = 0.5 + 0.27 * len(target)
    figure, axes_by_title = panels(["Recall", "False alarms"], height, sharey=True)

    recalls = target.rename(columns=_LEGEND_TITLES).melt("algorithm", list(_LEGEND_TITLES.values()))
    recall_axes = sns.barplot(
        recalls,
        x="value",
        y="algorithm",
        hue="variable",
        palette=[ACCENT, GREY],
        ax=axes_by_title["Recall"],
    )
    for bars in recall_axes.containers:
        recall_axes.bar_label(bars, fmt="%.3f", padding=2, size=6)
    recall_axes.set(xlim=(0, 1.25), xticks=[0, 0.5, 1])

    alarm_axes = axes_by_title["False alarms"]
    sns.barplot(target, x="false_alarms", y="algorithm", color=WARM, width=0.4, ax=alarm_axes)
    alarm_axes.xaxis.set_major_formatter(PercentFormatter(1))

    for axes in axes_by_title.values():
        axes.set(xlabel=None, ylabel=None)
    legend_above(figure)
    caption = (
        "The observed recall and false alarms are means over random splits of the test files. The"
        " left panel corresponds to the paper's Figure 7."
    )
    yield Drawing("recall", "Observed and predicted recall on the test files", caption, figure)
