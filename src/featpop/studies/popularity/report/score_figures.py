"""Draw the figures of how well the lists detect the attacks."""

from collections.abc import Iterator
from typing import Any

import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from featpop.components import Component
from featpop.report.deliverables import Deliverables
from featpop.report.figures import Drawing, legend_above, panels, series
from featpop.report.section import publish
from featpop.report.titles import proper_name
from featpop.selection import ListName
from featpop.studies.popularity.report.notes import MAIN_RECALL, how_tested, lead_classifier
from featpop.studies.popularity.report.results import PopularityResults
from featpop.tidy import where

FALSE_ALARM_TICKS = (1e-4, 1e-3, 1e-2, 0.1, 1)
AXIS_LABELS = {"false_alarms": "False-alarm rate", "recall": "Recall", "precision": "Precision"}


def figures_section(results: PopularityResults, deliverables: Deliverables) -> dict[str, Any]:
    """Return the report's `section` on the lists' scores, and the `files` of its figures."""
    return publish(results, deliverables, "How well the lists detect", drawings=_drawings(results))


def _drawings(results: PopularityResults) -> Iterator[Drawing]:
    """Yield the figures. As a generator, this runs only once featpop's plotting style is set."""
    yield _draw_auc(results)
    yield _draw_roc(results)
    yield _draw_precision_recall(results)
    if results.has("curve") and not results.table("curve", list="random").empty:
        yield _draw_auc_by_size(results)
    if results.has("sweep_stability"):
        yield _draw_top_n(results)


def _draw_auc(results: PopularityResults) -> Drawing:
    """Draw a panel for each dataset, with the AUC of each classifier and list."""
    protocol = results.settings.lead_protocol
    classifiers = list(map(proper_name, results.settings.classifiers))
    scores_by_list = results.scores_by_list(protocol)
    scores = pd.concat(
        rows.assign(list=results.list_title(name)) for name, rows in scores_by_list.items()
    )
    scores["classifier"] = scores["classifier"].map(proper_name)
    classifier_height = max(0.3, 0.05 * len(scores_by_list))
    figure, grid = panels(results.datasets, 0.6 + classifier_height * len(classifiers), sharey=True)
    style = series(scores["list"])
    for dataset, axes in grid.items():
        sns.pointplot(
            where(scores, dataset=dataset),
            x="auc",
            y="classifier",
            order=classifiers,
            hue="list",
            errorbar=("pi", 80),
            linestyle="none",
            dodge=0.6 if len(scores_by_list) > 1 else False,
            markersize=2.5,
            palette=style["palette"],
            markers=list(style["markers"].values()),
            hue_order=list(style["palette"]),
            err_kws={"linewidth": 1},
            ax=axes,
        )
        axes.set(xlabel="AUC", ylabel=None)
        axes.locator_params("x", nbins=3)
    legend_above(figure)
    caption = (
        "A marker shows the mean AUC, and its line covers the middle 80% of the test folds. Each"
        f" attack's panel has its own scale. {how_tested(results)}"
    )
    return Drawing("auc", "The AUC of each classifier with each list of features", caption, figure)


def _draw_roc(results: PopularityResults) -> Drawing:
    """Draw the mean ROC curves, with the false-alarm rate on a log scale."""
    figure, grid = _plot_mean_curves(results, "roc", x_column="false_alarms", y_column="recall")
    scores = results.on_hardest_splits("evaluation", results.settings.lead_protocol)
    normal_rows_per_fold = (scores["fp"] + scores["tn"]).groupby(scores["dataset"]).median()
    tick_labels = [f"{100 * rate:g}%" for rate in FALSE_ALARM_TICKS]
    for dataset, axes in grid.items():
        axes.set(xscale="log", xticks=FALSE_ALARM_TICKS, xticklabels=tick_labels)
        axes.minorticks_off()
        # A fold cannot show a lower rate than that of a single false alarm.
        lowest_rate = 1 / normal_rows_per_fold[dataset]
        axes.set_xlim(left=max(FALSE_ALARM_TICKS[0], lowest_rate / 2))
    caption = (
        "A lower threshold detects more of an attack, but raises more false alarms. Higher curves"
        f" are better. The curves cover every false-alarm rate, whereas {MAIN_RECALL} is measured"
        f" at 1%. {_curves_caption(results)}"
    )
    return Drawing("roc", "Recall at each false-alarm rate (ROC curves)", caption, figure)


def _draw_precision_recall(results: PopularityResults) -> Drawing:
    """Draw the mean precision-recall curves."""
    figure, grid = _plot_mean_curves(
        results, "precision_recall", x_column="recall", y_column="precision"
    )
    for axes in grid.values():
        axes.xaxis.set_major_formatter(PercentFormatter(1))
    caption = (
        "The curves show what share of the flagged rows are attacks, as a lower threshold raises"
        f" the recall. Higher curves are better. Unlike {MAIN_RECALL}, the recall here is not tied"
        f" to one false-alarm rate. {_curves_caption(results)}"
    )
    return Drawing("precision_recall", "Precision at each level of recall", caption, figure)


def _plot_mean_curves(
    results: PopularityResults, table: str, x_column: str, y_column: str
) -> tuple[Figure, dict[str, Axes]]:
    """Plot the main lists' curves from a tidy result. Return the figure and each dataset's axes."""
    settings = results.settings
    other_lists = ["all", *_shown_baselines(results), *settings.lists]
    names = [results.lead_list, *map(ListName, other_lists)]
    all_points = results.on_hardest_splits(
        table, settings.lead_protocol, classifier=settings.lead_classifier
    )
    points = pd.concat(
        where(all_points, **name._asdict()).assign(list=results.list_title(name)) for name in names
    )
    figure, grid = panels(results.datasets, 1.4, sharey=True)
    for dataset, axes in grid.items():
        sns.lineplot(
            where(points, dataset=dataset),
            x=x_column,
            y=y_column,
            hue="list",
            style="list",
            markevery=0.2,
            mew=0,
            errorbar=None,
            ax=axes,
            **series(points["list"]),
        )
        axes.set(xlabel=AXIS_LABELS[x_column], ylabel=AXIS_LABELS[y_column], ylim=(0, 1.03))
        axes.yaxis.set_major_formatter(PercentFormatter(1))
    legend_above(figure)
    return figure, grid


def _shown_baselines(results: PopularityResults) -> list[str]:
    """Return the baselines whose curves are drawn: the best one, and all of the user's own."""
    baselines = results.settings.baselines
    if not baselines:
        return []
    best = results.best_baseline
    return [name for name in baselines if name == best or Component.of(name).is_user_defined]


def _curves_caption(results: PopularityResults) -> str:
    """Return the sentences that say which models and tests the mean curves come from."""
    caption = (
        f"Each curve is the mean over the test folds of {lead_classifier(results)}."
        f" {how_tested(results)}"
    )
    if len(_shown_baselines(results)) < len(results.settings.baselines):
        caption += " A built-in baseline is shown only if no other baseline has a higher mean AUC."
    return caption


def _draw_auc_by_size(results: PopularityResults) -> Drawing:
    """Draw AUC against the number of features, for the shortlist and for random lists."""
    figure, grid = panels(results.datasets, 1.4)
    style = series(["shortlist", "random features", "all features"])
    for dataset, axes in grid.items():
        scores = results.table("curve", dataset=dataset)
        scores = scores.assign(list=scores["list"].astype(str).replace("random", "random features"))
        has_all_features = scores["list"] == "all"
        auc_of_all_features = scores["auc"][has_all_features].mean()
        axes.axhline(
            auc_of_all_features,
            color=style["palette"]["all features"],
            linestyle="--",
            label="all features",
        )
        sns.lineplot(
            scores[~has_all_features],
            x="n_features",
            y="auc",
            hue="list",
            style="list",
            errorbar=None,
            ax=axes,
            **style,
        )
        axes.set(xlabel="Number of features", ylabel="AUC", xticks=[1, 4, 8, 12, 16])
    legend_above(figure)
    caption = (
        "The shortlist is made by removing the weakest features step by step. Its line shows the"
        " AUC when that number of features is left. If randomly chosen features come close to it,"
        " many other lists would do as well. Unlike the main results, these always come from a"
        " small LightGBM model and from one cross-validation on random rows."
    )
    return Drawing("curve", "How the AUC depends on the number of features", caption, figure)


def _draw_top_n(results: PopularityResults) -> Drawing:
    """Draw the length, stability and AUC of each vote's loosest list against `top_n`."""
    settings = results.settings
    stability = results.table("sweep_stability", fst_a=settings.fst_a[0], ds_a=settings.ds_a[0])
    # Each panel has a title, a table, and the column of that table to plot.
    contents = {
        "Features chosen with real labels": (where(stability, across="draw"), "mean_length"),
        "Features chosen with shuffled labels": (
            where(stability, across="shuffled"),
            "mean_length",
        ),
        "Stability of the list": (where(stability, across="draw"), "stability"),
    }
    if results.has("sweep_auc"):
        contents["Mean AUC over the attacks"] = (results.table("sweep_auc"), "auc")
    figure, grid = panels(list(contents), 1.4)
    vote_labels = {method: f"{method} vote" for method in settings.vote_methods}
    for title, (table, column) in contents.items():
        sns.lineplot(
            table.reset_index().assign(method=lambda rows: rows["method"].map(vote_labels)),
            x="top_n",
            y=column,
            hue="method",
            style="method",
            errorbar=None,
            ax=grid[title],
            **series(vote_labels.values()),
        )
        grid[title].set(xlabel="Features per ranker", ylabel=None, xticks=sorted(settings.top_n))
    legend_above(figure)
    loosest_title = results.list_title(results.loosest_list("paper"), with_method=False)
    caption = (
        "Each ranker votes for a fixed number of its best features, which the setting top_n gives."
        f" The panels show how that number changes the list on which at least {loosest_title}"
        " agree."
    )
    if results.has("sweep_auc"):
        caption += (
            " The AUC comes from a small LightGBM model and one cross-validation on random rows."
        )
    return Drawing("top_n", "How the vote depends on the features per ranker", caption, figure)
