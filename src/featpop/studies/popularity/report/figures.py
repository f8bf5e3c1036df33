"""The figures of the lists and their features. Those of their scores are in `score_figures`."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.ticker import EngFormatter, NullLocator, PercentFormatter
from scipy.cluster import hierarchy

from featpop.report.deliverables import Deliverables
from featpop.report.figures import (
    ACCENT,
    COLUMN,
    GREY,
    PAGE,
    WARM,
    Drawing,
    canvas,
    legend_above,
    panels,
)
from featpop.report.section import publish
from featpop.selection.families import ALIKE, square, tree
from featpop.selection.pools import Pool
from featpop.studies.popularity.report.results import PopularityResults

MOST_FEATURES = 24


def figures_section(
    results: PopularityResults, pools: Sequence[Pool], deliverables: Deliverables
) -> dict[str, Any]:
    return publish(results, deliverables, "Popular features", drawings=figures(results, pools))


def figures(results: PopularityResults, pools: Sequence[Pool]) -> Iterator[Drawing]:
    for drawing in (_votes, _chance, _similarity):
        yield from drawing(results)
    yield from _distributions(results, pools)


def _votes(results: PopularityResults) -> Iterator[Drawing]:
    method, rankers = results.settings.lead_vote, len(results.settings.rankers)
    votes = results.table("rankings", method=method).pivot_table(
        "listed", "feature", "dataset", "sum"
    )
    totals = votes.sum(axis=1).sort_values(ascending=False, kind="stable")
    votes = votes.loc[totals.index[totals > 0][:MOST_FEATURES], results.datasets]
    if votes.empty:
        return
    figure = canvas(0.8 + 0.13 * len(votes), PAGE if len(results.datasets) > 12 else COLUMN)
    axes = figure.subplots()
    sns.heatmap(
        votes, annot=True, cmap="Blues", vmin=0, vmax=rankers, cbar=False, linewidths=1, ax=axes
    )
    axes.set(xlabel=None, ylabel=None)
    axes.set_yticks(np.arange(len(votes)) + 0.5, votes.index, rotation=0)
    axes.set_xticks(np.arange(votes.shape[1]) + 0.5, votes.columns, rotation=35, ha="right")
    caption = (
        f"How many of the {rankers} rankers list each feature for each dataset ({method} method)."
    )
    yield Drawing("votes", "Votes", caption, figure)


def _chance(results: PopularityResults) -> Iterator[Drawing]:
    lists = [results.loosest(method) for method in results.settings.methods]
    rates = {results.title(name).replace(" ", "\n", 1): results.rates(name) for name in lists}
    ranked = (
        pd.concat(rates.values())
        .groupby("feature")["rate"]
        .sum()
        .sort_values(ascending=False, kind="stable")
    )
    if ranked.empty:
        return
    features = ranked.index[:MOST_FEATURES]
    figure, grid = panels(list(rates), 0.7 + 0.13 * len(features), columns=3, sharey=True)
    for title, axes in grid.items():
        own = rates[title].reindex(features, fill_value=0)
        own = (
            own.set_axis(["real labels", "shuffled labels"], axis=1)
            .melt(ignore_index=False)
            .reset_index()
        )
        sns.barplot(
            own,
            x="value",
            y="feature",
            hue="variable",
            palette=[ACCENT, WARM],
            errorbar=None,
            ax=axes,
        )
        axes.set(xlim=(0, 1.3), xticks=[0, 1], xlabel="Listed", ylabel=None)
        axes.xaxis.set_major_formatter(PercentFormatter(1))
    legend_above(figure)
    caption = (
        f"How often each feature is listed over {results.settings.draws} undersamples. Where the "
        "light bar is long, the method lists the feature whatever the labels say."
    )
    yield Drawing("chance", "Real against chance", caption, figure)


def _similarity(results: PopularityResults) -> Iterator[Drawing]:
    name = results.loosest(results.settings.lead_vote)
    jaccard = square(
        results.table("similarity", method=name.method, fst_a=name.fst_a), results.datasets
    )
    if len(jaccard) < 2 or jaccard.isna().all(axis=None):
        return
    figure = canvas(1 + 0.22 * len(jaccard), PAGE if len(jaccard) > 6 else COLUMN)
    cells, branches = figure.subplots(1, 2, width_ratios=[3, 1])
    order = hierarchy.dendrogram(
        tree(jaccard),
        orientation="right",
        no_labels=True,
        link_color_func=lambda _: ACCENT,
        ax=branches,
    )["leaves"][::-1]
    branches.axvline(1 - ALIKE, color=WARM, linestyle="--")
    branches.set(xlim=(0, 1.03), xlabel="1 - similarity")
    branches.grid(False)
    ordered = jaccard.iloc[order, order]
    sns.heatmap(
        ordered,
        annot=True,
        fmt=".2f",
        cmap="Blues",
        vmin=0,
        vmax=1,
        cbar=False,
        annot_kws={"size": 6},
        ax=cells,
    )
    cells.set(xlabel=None, ylabel=None)
    cells.set_yticks(np.arange(len(order)) + 0.5, ordered.index, rotation=0)
    cells.set_xticks(np.arange(len(order)) + 0.5, ordered.index, rotation=35, ha="right")
    caption = (
        f"Jaccard similarity of the {name.method} agreement lists; blank where one is empty."
        " Datasets that join left of the dashed line are a family."
    )
    yield Drawing("similarity", "Which attacks are alike", caption, figure)


def _distributions(results: PopularityResults, pools: Sequence[Pool]) -> Iterator[Drawing]:
    features = results.features(results.lead)[:12] if results.lead.method != "paper" else []
    if not features:
        return
    samples = {pool.dataset: pool.sample for pool in pools}
    classes = {name: samples[name][samples[name].attack] for name in results.datasets}
    if results.config["data"]["normal"]:
        classes = {"(normal)": pools[0].sample[~pools[0].sample.attack]} | classes
    colours = {name: GREY if name == "(normal)" else ACCENT for name in classes}
    figure, grid = panels(features, 0.6 + 0.12 * len(classes), sharey=True)
    for feature, axes in zip(features, grid.values(), strict=True):
        column = results.store.features.index(feature)
        values = pd.concat(
            pd.DataFrame({"class": n, "value": s.values[:, column]}) for n, s in classes.items()
        )
        if categories := results.store.coding.features[column].categories:
            shares = (
                values.groupby("class")["value"].value_counts(normalize=True).unstack(fill_value=0)
            )
            shares = shares.loc[list(classes), shares.sum().nlargest(8).index]
            left = np.zeros(len(shares))
            for code, colour in zip(shares, sns.color_palette("pastel"), strict=False):
                label = categories[int(code)][:16] or "(missing)"
                bars = axes.barh(list(shares.index), shares[code], left=left, color=colour)
                axes.bar_label(
                    bars,
                    [label * (share > 0.12) for share in shares[code]],
                    label_type="center",
                    size=5,
                )
                left += shares[code].to_numpy()
            axes.set(xlim=(0, 1), ylim=(len(shares) - 0.5, -0.5))
            axes.xaxis.set_major_formatter(PercentFormatter(1))
            continue
        sns.boxplot(
            values.reset_index(),
            x="value",
            y="class",
            hue="class",
            palette=colours,
            whis=(5, 95),
            showfliers=False,
            fill=False,
            legend=False,
            ax=axes,
        )
        low, high = values.groupby("class")["value"].quantile([0.05, 0.95]).agg(["min", "max"])
        if low >= 0 and high > 100 * max(low, 1):
            axes.set_xscale("symlog")
            axes.set_xlim(-0.3, high * 2)
            axes.xaxis.set_major_formatter(EngFormatter(sep=""))
            axes.xaxis.set_minor_locator(NullLocator())
            axes.locator_params("x", numticks=4)
        axes.set(xlabel=None, ylabel=None)
    caption = (
        "A box holds the middle half of a class's rows, and its whiskers 90%. Wide ranges are on a"
        " log scale."
    )
    yield Drawing("distributions", "Each feature by class", caption, figure)
