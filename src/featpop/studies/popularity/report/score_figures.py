"""The figures of how well the lists detect."""

from collections.abc import Iterator
from typing import Any

import pandas as pd
import seaborn as sns
from matplotlib.ticker import PercentFormatter

from featpop.components import Component
from featpop.report.deliverables import Deliverables
from featpop.report.figures import GREY, Drawing, legend_above, panels, series
from featpop.report.section import publish
from featpop.selection import ListName
from featpop.studies.popularity.report.results import PopularityResults
from featpop.tidy import where

RATES = (1e-4, 1e-3, 1e-2, 0.1, 1)


def figures_section(results: PopularityResults, deliverables: Deliverables) -> dict[str, Any]:
    drawings = (own for draw in (auc, curves, size_curve, sweep) for own in draw(results))
    return publish(results, deliverables, "How well the lists detect", drawings=drawings)


def auc(results: PopularityResults) -> Iterator[Drawing]:
    protocol = results.settings.lead_protocol
    lists = results.evaluated(protocol).items()
    scores = pd.concat(rows.assign(list=results.title(name)) for name, rows in lists)
    figure, grid = panels(
        results.datasets,
        0.6 + max(0.3, 0.05 * len(lists)) * len(results.settings.classifiers),
        sharey=True,
    )
    style = series(scores["list"])
    for dataset, axes in grid.items():
        sns.pointplot(
            scores[scores["dataset"] == dataset],
            x="auc",
            y="classifier",
            order=results.settings.classifiers,
            hue="list",
            errorbar=("pi", 80),
            linestyle="none",
            dodge=0.6 if len(lists) > 1 else False,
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
        f"Mean AUC under the {protocol} protocol. A line spans 80% of the folds. The scales differ."
    )
    yield Drawing("auc", "AUC by list and classifier", caption, figure)


def size_curve(results: PopularityResults) -> Iterator[Drawing]:
    if not results.has("curve") or results.table("curve", list="random").empty:
        return
    figure, grid = panels(results.datasets, 1.4)
    for dataset, axes in grid.items():
        own = results.table("curve", dataset=dataset)
        some, everything = own[own["list"] != "all"], own[own["list"] == "all"]
        axes.axhline(everything["auc"].mean(), color=GREY, linestyle="--", label="all features")
        sns.lineplot(
            some,
            x="n_features",
            y="auc",
            hue="list",
            style="list",
            **series(["shortlist", "random"]),
            errorbar=None,
            ax=axes,
        )
        axes.set(xlabel="Features", ylabel="AUC", xticks=[1, 4, 8, 12, 16])
    legend_above(figure)
    caption = (
        "A small LightGBM on the last features that the shortlist's elimination leaves, and on as"
        " many random ones; first repeat of the nested folds. A small gap means that many features"
        " would do."
    )
    yield Drawing("curve", "AUC against the number of features", caption, figure)


def curves(results: PopularityResults) -> Iterator[Drawing]:
    settings = results.settings
    best = results.best_baseline if settings.baselines else None
    shown = [m for m in settings.baselines if Component.of(m).is_user_defined or m == best]
    lists = [results.lead, *map(ListName, ["all", *shown, *settings.lists])]
    tested = results.of_lead_splits("evaluation", settings.lead_protocol)
    one_alarm = 1 / (tested["fp"] + tested["tn"]).groupby(tested["dataset"]).median()
    for table, title, x, y in (
        ("roc", "ROC curves", "false_alarms", "recall"),
        ("precision_recall", "Precision-recall curves", "recall", "precision"),
    ):
        rows = results.of_lead_splits(
            table, settings.lead_protocol, classifier=settings.lead_classifier
        )
        rows = pd.concat(where(rows, **n._asdict()).assign(list=results.title(n)) for n in lists)
        figure, grid = panels(results.datasets, 1.4, sharey=True)
        for dataset, axes in grid.items():
            own = where(rows, dataset=dataset)
            options = {"hue": "list", "style": "list", "markevery": 0.2, "mew": 0, "errorbar": None}
            sns.lineplot(own, x=x, y=y, ax=axes, **options, **series(rows["list"]))
            axes.set(xlabel=x.replace("_", " ").capitalize(), ylabel=y.capitalize(), ylim=(0, 1.03))
            if table == "roc":
                axes.set(xscale="log", xticks=RATES, xticklabels=[f"{100 * r:g}%" for r in RATES])
                axes.minorticks_off()
                axes.set_xlim(left=max(1e-4, one_alarm[dataset] / 2))  # no lower rate can be seen
            else:
                axes.xaxis.set_major_formatter(PercentFormatter(1))
            axes.yaxis.set_major_formatter(PercentFormatter(1))
        legend_above(figure)
        caption = (
            f"The mean over the folds of {settings.lead_classifier}, under the"
            f" {settings.lead_protocol} protocol, on each dataset's hardest kind of split."
            + " A built-in baseline is shown only if it has the best mean AUC."
            * (len(shown) < len(settings.baselines))
        )
        yield Drawing(table, title, caption, figure)


def sweep(results: PopularityResults) -> Iterator[Drawing]:
    if not results.has("sweep_stability"):
        return
    settings = results.settings
    rows = results.table("sweep_stability", fst_a=settings.fst_a[0], ds_a=settings.ds_a[0])
    shown = {
        "Features listed": (where(rows, across="draw"), "mean_length"),
        "With shuffled labels": (where(rows, across="shuffled"), "mean_length"),
        "Stability": (where(rows, across="draw"), "stability"),
    }
    if results.has("sweep_auc"):
        shown["Nested AUC of a small LightGBM"] = results.table("sweep_auc"), "auc"
    figure, grid = panels(list(shown), 1.3)
    for title, (own, y) in shown.items():
        options = {"hue": "method", "style": "method", "errorbar": None, **series(settings.voting)}
        axes = sns.lineplot(own.reset_index(), x="top_n", y=y, ax=grid[title], **options)
        axes.set(ylabel=None, xticks=sorted(settings.top_n))
    legend_above(figure)
    caption = (
        f"Each vote's {results.title(results.loosest('paper'), method=False)} list, by the length"
        " of the rankers' lists. AUC is a small LightGBM's on the first repeat, as a mean over the"
        " datasets."
    )
    yield Drawing("top_n", "The effect of top_n", caption, figure)
