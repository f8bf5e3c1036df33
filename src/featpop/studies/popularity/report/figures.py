"""Draw the figures of the lists and their features. `score_figures` draws those of their scores.

The function for each figure returns None if the results leave it nothing to show.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.ticker import EngFormatter, NullLocator, PercentFormatter
from scipy.cluster import hierarchy

from featpop.data.splitting.samples import Sample
from featpop.phrases import count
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
    series,
)
from featpop.report.section import publish
from featpop.selection.families import ALIKE, square, tree
from featpop.selection.pools import Pool
from featpop.studies.popularity.report.results import PopularityResults

MAX_FEATURES = 24
"""The most features that the figures `votes` and `chance` show."""
MAX_DISTRIBUTIONS = 12
"""The most features that the figure `distributions` shows."""
MAX_CATEGORIES = 8
"""The most categories that are shown of one feature."""
MIN_LABELLED_SHARE = 0.12
"""A category's bar has room for a label only if it holds more than this share of a class's rows."""
NORMAL_CLASS = "(normal rows)"


def figures_section(
    results: PopularityResults, pools: Sequence[Pool], deliverables: Deliverables
) -> dict[str, Any]:
    """Return the report's `section` on the selected features, and the `files` of its figures."""
    return publish(results, deliverables, "Popular features", drawings=_drawings(results, pools))


def _drawings(results: PopularityResults, pools: Sequence[Pool]) -> Iterator[Drawing]:
    """Yield the figures. As a generator, this runs only once featpop's plotting style is set."""
    for draw in (_draw_votes, _draw_chance, _draw_similarity):
        if drawing := draw(results):
            yield drawing
    if drawing := _draw_distributions(results, pools):
        yield drawing


def _draw_votes(results: PopularityResults) -> Drawing | None:
    """Draw a heat map of how many rankers list each feature for each dataset."""
    method = results.settings.lead_vote
    n_rankers = len(results.settings.rankers)
    votes = results.table("rankings", method=method).pivot_table(
        values="listed", index="feature", columns="dataset", aggfunc="sum"
    )
    totals = votes.sum(axis=1).sort_values(ascending=False, kind="stable")
    votes = votes.loc[totals.index[totals > 0][:MAX_FEATURES], results.datasets]
    if votes.empty:
        return None
    figure = canvas(0.8 + 0.13 * len(votes), PAGE if len(results.datasets) > 12 else COLUMN)
    _plot_heat_map(figure.subplots(), votes, vmax=n_rankers, linewidths=1)
    caption = (
        f"Each cell says how many of the {count(n_rankers, 'ranker')} have the feature among their"
        f" top {results.settings.top_n[0]} for that attack, in the {method} vote. Up to"
        f" {MAX_FEATURES} features are shown, starting with the one that has the most votes."
    )
    return Drawing("votes", "How many rankers chose each feature", caption, figure)


def _draw_chance(results: PopularityResults) -> Drawing | None:
    """Draw, for each method, how often it lists each feature with real and with shuffled labels."""
    rates_by_title = {}
    for method in results.settings.methods:
        title = f"{method}\nvote" if method in results.settings.vote_methods else method
        rates_by_title[title] = results.listing_rates(results.loosest_list(method))
    total_rates = pd.concat(rates_by_title.values()).groupby("feature")["rate"].sum()
    if total_rates.empty:
        return None
    features = total_rates.sort_values(ascending=False, kind="stable").index[:MAX_FEATURES]

    figure, grid = panels(list(rates_by_title), 0.7 + 0.13 * len(features), columns=3, sharey=True)
    for title, axes in grid.items():
        rates = rates_by_title[title].reindex(features, fill_value=0)
        rates = rates.rename(columns={"rate": "real labels", "chance_rate": "shuffled labels"})
        sns.barplot(
            rates.melt(ignore_index=False).reset_index(),
            x="value",
            y="feature",
            hue="variable",
            palette=series(rates.columns)["palette"],
            errorbar=None,
            ax=axes,
        )
        axes.set(xlim=(0, 1.3), xticks=[0, 1], xlabel="How often\nchosen", ylabel=None)
        axes.xaxis.set_major_formatter(PercentFormatter(1))
    legend_above(figure)
    vote = results.loosest_list("paper")
    caption = (
        f"Each selection was repeated on {count(results.settings.draws, 'new undersample')}, and as"
        " often with shuffled labels. A long light bar means that the method chooses the feature"
        f" even when the labels mean nothing. A vote chooses a feature if at least {vote.fst_a} of"
        f" the {count(len(results.settings.rankers), 'ranker')} list it for at least"
        f" {count(vote.ds_a or 1, 'attack')}."
    )
    title = "How often each feature is chosen with real and with shuffled labels"
    return Drawing("chance", title, caption, figure)


def _draw_similarity(results: PopularityResults) -> Drawing | None:
    """Draw a heat map of how alike the datasets' agreement lists are, beside its dendrogram."""
    name = results.loosest_list(results.settings.lead_vote)
    pairs = results.table("similarity", method=name.method, fst_a=name.fst_a)
    jaccard = square(pairs, results.datasets)
    if len(jaccard) < 2 or jaccard.isna().all(axis=None):
        return None
    figure = canvas(1 + 0.22 * len(jaccard), PAGE if len(jaccard) > 6 else COLUMN)
    heat_map_axes, tree_axes = figure.subplots(1, 2, width_ratios=[3, 1])
    dendrogram = hierarchy.dendrogram(
        tree(jaccard),
        orientation="right",
        no_labels=True,
        link_color_func=lambda _: ACCENT,
        ax=tree_axes,
    )
    tree_axes.axvline(1 - ALIKE, color=WARM, linestyle="--")
    tree_axes.set(xlim=(0, 1.03), xlabel="Distance\n(1 - similarity)")
    tree_axes.grid(False)
    # The dendrogram's leaves run from the bottom up, and the heat map's rows from the top down.
    order = dendrogram["leaves"][::-1]
    ordered = jaccard.iloc[order, order]
    _plot_heat_map(heat_map_axes, ordered, vmax=1, fmt=".2f", annot_kws={"size": 6})
    caption = (
        f"Each cell is the Jaccard similarity of two attacks' agreement lists in the {name.method}"
        " vote. It is 1 for equal lists and 0 for lists that share nothing, and is blank if a list"
        " is empty. Attacks whose branches join to the left of the dashed line form a family."
    )
    return Drawing("similarity", "Which attacks have similar features", caption, figure)


def _plot_heat_map(axes: Axes, table: pd.DataFrame, **options: Any) -> None:
    """Plot a table with a number in each cell, and a label on every row and column."""
    sns.heatmap(table, annot=True, cmap="Blues", vmin=0, cbar=False, ax=axes, **options)
    axes.set(xlabel=None, ylabel=None)
    axes.set_yticks(np.arange(len(table.index)) + 0.5, table.index, rotation=0)
    axes.set_xticks(np.arange(len(table.columns)) + 0.5, table.columns, rotation=35, ha="right")


def _draw_distributions(results: PopularityResults, pools: Sequence[Pool]) -> Drawing | None:
    """Draw a panel for each feature of the leading list, with its values in each class."""
    if results.lead_list.method == "paper":
        return None
    features = results.features(results.lead_list)[:MAX_DISTRIBUTIONS]
    if not features:
        return None
    samples = _samples_by_class(results, pools)
    figure, grid = panels(features, 0.6 + 0.12 * len(samples), sharey=True)
    for feature, axes in zip(features, grid.values(), strict=True):
        column = results.store.features.index(feature)
        values = pd.concat(
            pd.DataFrame({"class": name, "value": sample.values[:, column]})
            for name, sample in samples.items()
        )
        if categories := results.store.coding.features[column].categories:
            _plot_category_shares(axes, values, list(samples), categories)
        else:
            _plot_boxes(axes, values, list(samples))
    caption = (
        "Each panel shows one selected feature. A box covers the middle half of the values, and its"
        " whiskers cover the middle 90%. Features with a wide range have a logarithmic axis. For a"
        " feature that holds categories, a bar shows the share of the rows in each category."
    )
    return Drawing("distributions", "The values of each feature, by attack", caption, figure)


def _samples_by_class(results: PopularityResults, pools: Sequence[Pool]) -> Mapping[str, Sample]:
    """Return the pools' rows of the normal class, if there is one, and then of each attack."""
    pool_samples = {pool.dataset: pool.sample for pool in pools}
    samples = {}
    if results.config["data"]["normal"]:
        samples[NORMAL_CLASS] = pools[0].sample[~pools[0].sample.attack]
    for dataset in results.datasets:
        samples[dataset] = pool_samples[dataset][pool_samples[dataset].attack]
    return samples


def _plot_category_shares(
    axes: Axes, values: pd.DataFrame, classes: list[str], categories: Sequence[str]
) -> None:
    """Plot a stacked bar for each class. The column `value` holds positions in `categories`."""
    shares = values.groupby("class")["value"].value_counts(normalize=True).unstack(fill_value=0)
    shares = shares.loc[classes, shares.sum().nlargest(MAX_CATEGORIES).index]
    left_edges = np.zeros(len(shares))
    for code, colour in zip(shares.columns, sns.color_palette("pastel"), strict=False):
        category = categories[int(code)][:16] or "(missing)"
        bars = axes.barh(list(shares.index), shares[code], left=left_edges, color=colour)
        labels = [category if share > MIN_LABELLED_SHARE else "" for share in shares[code]]
        axes.bar_label(bars, labels, label_type="center", size=5)
        left_edges += shares[code].to_numpy()
    axes.set(xlim=(0, 1), ylim=(len(shares) - 0.5, -0.5))
    axes.xaxis.set_major_formatter(PercentFormatter(1))


def _plot_boxes(axes: Axes, values: pd.DataFrame, classes: list[str]) -> None:
    """Plot a box for each class, on a log scale if the whiskers span a wide range."""
    sns.boxplot(
        values.reset_index(),
        x="value",
        y="class",
        hue="class",
        palette={name: GREY if name == NORMAL_CLASS else ACCENT for name in classes},
        whis=(5, 95),
        showfliers=False,
        fill=False,
        legend=False,
        ax=axes,
    )
    whisker_ends = values.groupby("class")["value"].quantile([0.05, 0.95])
    low, high = whisker_ends.agg(["min", "max"])
    if low >= 0 and high > 100 * max(low, 1):
        axes.set_xscale("symlog")
        axes.set_xlim(-0.3, high * 2)
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))
        axes.xaxis.set_minor_locator(NullLocator())
        axes.locator_params("x", numticks=4)
    axes.set(xlabel=None, ylabel=None)
