"""The figures of the benchmark."""

import math
import textwrap
from collections.abc import Iterator

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes
from scikit_posthocs import critical_difference_diagram, posthoc_nemenyi_friedman

from featpop.phrases import count
from featpop.report.figures import (
    ACCENT,
    GREY,
    PAGE,
    Drawing,
    canvas,
    legend_above,
    panels,
    series,
)
from featpop.studies.benchmark.results import BenchmarkResults
from featpop.studies.benchmark.settings import ALL_FEATURES
from featpop.studies.benchmark.statistics import ALPHA, critical_difference


def figures(results: BenchmarkResults) -> Iterator[Drawing]:
    """Yield the critical-difference diagram, the results by size and the confusion matrices."""
    if len(results.selectors) > 1:
        yield _critical_difference(results)
    yield _by_size(results)
    yield _confusion(results)


def _critical_difference(results: BenchmarkResults) -> Drawing:
    """Draw the selectors' mean ranks at each size, and join those that do not differ."""
    settings = results.settings
    n_selectors, n_networks = len(results.selectors), len(results.networks)
    titles = [count(size, "feature") for size in settings.sizes]
    figure, axes_by_title = panels(titles, height=0.75 + 0.11 * n_selectors, columns=1)
    reference_colour = series(results.selectors)["palette"][str(settings.reference)]
    colours = dict.fromkeys(results.selectors, "black") | {
        str(settings.reference): reference_colour
    }
    for size, axes in zip(settings.sizes, axes_by_title.values(), strict=True):
        matrix = results.matrix(settings.metric, size, results.lead_classifier)
        ranks = results.lead_rows("ranks", size=size).set_index("selector")["mean_rank"]
        axes.grid(False)
        artists = critical_difference_diagram(
            ranks,
            posthoc_nemenyi_friedman(matrix),
            alpha=ALPHA,
            ax=axes,
            label_fmt_left="{label} ({rank:.1f}) ",
            label_fmt_right=" ({rank:.1f}) {label}",
            color_palette=colours,
            elbow_props={"linewidth": 0.6},
            marker_props={"s": 8},
            crossbar_props={"color": GREY, "linewidth": 2},
        )
        for label in artists["labels"]:
            label.set_fontweight("bold" if label.get_color() == reference_colour else "normal")
    caption = (
        f"Each selector's mean rank by {results.metric_title} over {count(n_networks, 'data set')},"
        f" with the classifier {results.lead_classifier}. Further left is better. A grey bar joins"
        " selectors that Nemenyi's test cannot tell apart, because their ranks differ by less than"
        f" {critical_difference(n_selectors, n_networks):.1f} (the critical difference at the"
        f" {ALPHA:.0%} level)."
    )
    title = "Mean ranks of the selectors (critical-difference diagram)"
    return Drawing("critical_difference", title, caption, figure)


def _by_size(results: BenchmarkResults) -> Drawing:
    """Draw each selector's mean AUC and recall against the number of features."""
    means = results.table("means", classifier=results.lead_classifier)
    has_all_features = means["selector"] == ALL_FEATURES
    metrics = {"AUC": "auc", "Recall at 1% false alarms": "recall_1pct"}
    figure, axes_by_title = panels(list(metrics), height=1.7, columns=1)
    for title, axes in axes_by_title.items():
        sns.lineplot(
            means[~has_all_features],
            x="size",
            y=metrics[title],
            hue="selector",
            style="selector",
            dashes=False,
            errorbar=None,
            ax=axes,
            **series(results.selectors),
        )
        of_all = means[metrics[title]][has_all_features].mean()
        axes.axhline(of_all, color=GREY, linestyle="--", label="all features")
        axes.set(xlabel="Number of features", ylabel="", xticks=results.settings.sizes)
    legend_above(figure)
    caption = (
        f"Each point is a mean over the data sets, with the classifier {results.lead_classifier}."
        " The dashed line is the result with all features."
    )
    return Drawing("by_size", "AUC and recall by the number of features", caption, figure)


def _confusion(results: BenchmarkResults) -> Drawing:
    """Draw each network's confusion matrix for the reference's largest list."""
    settings = results.settings
    size = settings.sizes[-1]
    confusion = results.table(
        "confusion", selector=settings.reference, size=size, classifier=results.lead_classifier
    )
    n_columns = min(3, len(results.networks))
    n_rows = math.ceil(len(results.networks) / n_columns)
    figure = canvas(min(2.1 * n_rows, 9), PAGE * max(n_columns, 1.45) / 3)
    grid = list(figure.subplots(n_rows, n_columns, squeeze=False).flat)
    for network, axes in zip(results.networks, grid, strict=False):
        _draw_confusion_matrix(confusion[confusion["network"] == network], axes)
        axes.set_title(network)
    for unused_axes in grid[len(results.networks) :]:
        unused_axes.remove()
    caption = (
        "Each row is a true class, and each column is a predicted class. A class has the same"
        " number on both axes. A cell gives the percentage of the true class that got this"
        f" prediction, over all folds. The classifier is {results.lead_classifier}, on up to"
        f" {count(size, 'feature')} chosen by {settings.reference}."
    )
    return Drawing("confusion", "Which classes are mistaken for each other", caption, figure)


def _draw_confusion_matrix(confusion: pd.DataFrame, axes: Axes) -> None:
    """Draw one network's counts as the shares of each true class."""
    classes = sorted({*confusion["true_class"], *confusion["predicted_class"]})
    counts = confusion.pivot_table("rows", "true_class", "predicted_class", aggfunc="sum")
    counts = counts.reindex(index=classes, columns=classes).fillna(0)
    percentages = 100 * counts.div(counts.sum(axis="columns"), axis="index")
    numbers = np.arange(1, len(classes) + 1)
    short_names = [textwrap.shorten(name, 18, placeholder="") or name[:18] for name in classes]
    sns.heatmap(
        percentages,
        vmin=0,
        vmax=100,
        cmap=sns.light_palette(ACCENT, as_cmap=True),
        annot=len(classes) <= 10,
        fmt=".0f",
        annot_kws={"size": 5},
        cbar=False,
        xticklabels=numbers,
        yticklabels=[f"{name} {number}" for name, number in zip(short_names, numbers, strict=True)],
        ax=axes,
    )
    axes.set(xlabel="", ylabel="")
    axes.tick_params(labelsize=5, labelrotation=0)
