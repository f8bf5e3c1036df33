"""The tables of the benchmark."""

from collections.abc import Iterator
from itertools import product

import numpy as np
import pandas as pd

from featpop.data import SPLIT_KINDS
from featpop.phrases import count, names
from featpop.report.table import Cell, Columns, Table, p_value, p_values, percent, percents, rounded
from featpop.studies.benchmark.results import BenchmarkResults
from featpop.studies.benchmark.selection import MAX_DECOYS
from featpop.studies.benchmark.settings import ALL_FEATURES, METRIC_TITLES
from featpop.studies.benchmark.statistics import ALPHA

_SELECTOR_MEANINGS = {
    "shortlist": "featpop's own",
    "paper": "the vote of seven rankers from the paper on feature popularity",
    "forward": "forward selection, which adds one feature at a time",
}
"""What each selector is whose name does not say it."""


def overview_table(results: BenchmarkResults) -> Table:
    """Show each selector's mean rank at each size, and its mean result at the largest size."""
    sizes = results.settings.sizes
    ranks = results.lead_rows("ranks").pivot(index="selector", columns="size", values="mean_rank")
    ranks = ranks.loc[ranks.mean(axis="columns").sort_values(kind="stable").index]
    means = results.matrix(results.settings.metric, sizes[-1], results.lead_classifier).mean()
    columns = [_with_best_in_bold(ranks[size], ranks[size].min(), digits=2) for size in sizes]
    columns.append(_with_best_in_bold(means[ranks.index], means.max()))
    header = ["Selector", *(f"Rank with {count(size, 'feature')}" for size in sizes)]
    header.append(f"Result with {count(sizes[-1], 'feature')}")
    note = (
        f"Rank 1 is the best. The result is the {results.metric_title}. All numbers are means over"
        " the data sets, and the best of each column is in bold."
    )
    for selector, meaning in _SELECTOR_MEANINGS.items():
        if selector in results.selectors:
            note += f" The selector “{selector}” is {meaning}."
    rows = list(zip(ranks.index, *columns, strict=True))
    return Table("overview", "The selectors, from best to worst", header, rows, note)


def ranks_table(results: BenchmarkResults) -> Table:
    """Show each selector's mean result and mean rank at each size, the best rank first."""
    settings = results.settings
    header, columns, friedman_row = ["Selector"], [], list[object](["Friedman's p"])
    for size in settings.sizes:
        ranks = results.lead_rows("ranks", size=size).set_index("selector")
        means = results.matrix(settings.metric, size, results.lead_classifier).mean()
        header += [f"Mean, {count(size, 'feature')}", f"Rank, {count(size, 'feature')}"]
        columns.append(_with_best_in_bold(means[results.selectors], means.max()))
        mean_ranks = ranks["mean_rank"][results.selectors]
        columns.append(_with_best_in_bold(mean_ranks, mean_ranks.min(), digits=2))
        friedman_row += [None, p_value(ranks["friedman_p"].iloc[0])]
    overall = results.lead_rows("ranks").groupby("selector")["mean_rank"].mean()
    rows = sorted(
        map(list, zip(results.selectors, *columns, strict=True)), key=lambda row: overall[row[0]]
    )
    note = (
        f"Means and ranks are averaged over {count(len(results.networks), 'data set')}, with the"
        f" classifier {results.lead_classifier}. Rank 1 is the best, and the best of each column is"
        f" in bold. A p-value below {ALPHA} means that the ranks differ by more than chance."
    )
    title = f"Mean {results.metric_title} and mean rank of each selector"
    return Table("ranks", title, header, [*rows, friedman_row], note)


def comparison_table(results: BenchmarkResults) -> Table:
    """Show the Wilcoxon tests of the reference against each other selector."""
    reference = results.settings.reference
    columns: Columns = {
        "Features": "size",
        "Other selector": "selector",
        "Mean lead": "difference",
        "Wins": "wins",
        "Losses": "losses",
        "p-value": p_values("p"),
        "Corrected p-value": p_values("p_holm"),
    }
    note = (
        f"The lead is the result of {reference} minus that of the other selector, with the"
        f" classifier {results.lead_classifier}. Wins and losses count the data sets on which"
        f" {reference} is better and worse. The p-value is from Wilcoxon's two-sided"
        " signed-rank test over the data sets. Holm's method corrects it for making several"
        f" comparisons with the same number of features. A corrected p-value below {ALPHA} is"
        " significant."
    )
    title = f"The {results.metric_title} of {reference} against each other selector"
    return Table.of("comparison", title, results.lead_rows("comparison"), columns, note, keys=2)


def metric_tables(results: BenchmarkResults) -> Iterator[Table]:
    """Yield, for each metric, a table of the networks against the selectors."""
    settings = results.settings
    splits = results.table("attacks").groupby("network")["split"].first()
    classifier_heading = ["Classifier"] if len(settings.classifiers) > 1 else []
    keys = [*classifier_heading, "Features", "Data set"]
    note = (
        "Each result is a mean over the folds and the data set's attacks. The best selector of"
        " each row is in bold. The column Split says what the models were tested on: "
        + names(f"{words} ({kind})" for kind, words in SPLIT_KINDS.items()).replace(" and ", " or ")
        + "."
    )
    for metric, metric_title in METRIC_TITLES.items():
        rows: list[list[object]] = []
        for classifier, size in product(map(str, settings.classifiers), settings.sizes):
            start = [classifier, size] if classifier_heading else [size]
            matrix = results.matrix(metric, size, classifier)
            of_all = results.table("means", selector=ALL_FEATURES, classifier=classifier)
            all_features = of_all.set_index("network")[metric]
            for network, values in matrix.iterrows():
                cells = _with_best_in_bold(values, values.max())
                rows.append([*start, network, splits[network], *cells, all_features[network]])
            means = _with_best_in_bold(matrix.mean(), matrix.mean().max())
            rows.append([*start, "Mean", None, *means, all_features.mean()])
            ranks = results.table("ranks", metric=metric, size=size, classifier=classifier)
            mean_ranks = ranks.set_index("selector")["mean_rank"][results.selectors]
            rank_cells = _with_best_in_bold(mean_ranks, mean_ranks.min(), digits=2)
            rows.append([*start, "Mean rank", None, *rank_cells, None])
        header = [*keys, "Split", *results.selectors, "All features"]
        title = f"The {metric_title} of each selector on each data set"
        yield Table(metric, title, header, rows, note, keys=len(keys))


def per_class_table(results: BenchmarkResults) -> Table:
    """Show each class's F1 in the multi-class test, with the largest lists."""
    size = results.settings.sizes[-1]
    scores = results.table("per_class", classifier=results.lead_classifier)
    scores = scores[(scores["size"] == size) | (scores["selector"] == ALL_FEATURES)]
    grid = scores.pivot_table("f1", ["network", "class"], "selector").loc[results.networks]
    rows = []
    for (network, class_name), values in grid.iterrows():
        cells = _with_best_in_bold(values[results.selectors], values[results.selectors].max())
        rows.append([network, class_name, *cells, values[ALL_FEATURES]])
    header = ["Data set", "Class", *results.selectors, "All features"]
    note = (
        f"In this test, the classifier {results.lead_classifier} must name the class of each row:"
        " normal, or one of the attacks. Each result is a mean over the folds. The best selector of"
        " each row is in bold."
    )
    title = f"The F1 of each class in the multi-class test, with {count(size, 'feature')}"
    return Table("per_class", title, header, rows, note, keys=2)


def selectors_table(results: BenchmarkResults) -> Table:
    """Show each selector's stability, time and share of decoys, over all networks."""
    totals = (
        results.table("selectors")
        .groupby("selector")
        .agg({"stability": "mean", "seconds": "mean", "picks": "sum", "decoy_picks": "sum"})
        .loc[results.selectors]
    )
    totals["decoy_share"] = totals["decoy_picks"] / totals["picks"].replace(0, np.nan)
    columns: Columns = {
        "Selector": "selector",
        "Stability": rounded("stability", 2),
        "CPU seconds": rounded("seconds", 2),
        "Decoys among the chosen features": percents("decoy_share", 1),
    }
    note = (
        "Stability is 1 if all folds give the same list of features, and near 0 for random lists."
        " CPU seconds are the time of one selection. Both are means over the data sets. A decoy is"
        " a shuffled copy of a real column, so choosing one is a mistake. Up to"
        f" {MAX_DECOYS} decoys were added to each data set in separate runs."
    )
    title = (
        f"How each selector behaves when it chooses {count(results.settings.sizes[-1], 'feature')}"
    )
    return Table.of("selectors", title, totals.reset_index(), columns, note)


def networks_table(results: BenchmarkResults) -> Table:
    """Show each network's size, attacks and split, and how many test rows are copies."""
    rows = []
    for network in results.networks:
        attacks = results.table("attacks", network=network)
        tested = attacks[attacks["tested"]]
        scores = results.table(
            "evaluation", network=network, selector=ALL_FEATURES, classifier=results.lead_classifier
        )
        rows.append(
            [
                network,
                int(attacks["n_features"].iloc[0]),
                int(attacks["normal_rows"].iloc[0]),
                int(tested["attack_rows"].sum()),
                len(tested),
                SPLIT_KINDS[attacks["split"].iloc[0]],
                percent(scores["n_copies"].sum() / scores["n_test"].sum()),
            ]
        )
    header = ["Data set", "Features", "Normal rows", "Attack rows", "Attacks tested", "Tested on"]
    header.append("Test rows that equal a training row")
    note = (
        "A data set is tested on unseen groups of hosts if every fold can test all its attacks that"
        " way. Otherwise it is tested on later traffic, or as a last resort on random rows."
    )
    return Table("networks", "The data sets, and how each was tested", header, rows, note)


def _with_best_in_bold(values: pd.Series, best: float, digits: int = 3) -> list[Cell]:
    """Return a cell for each value. Those that look the same as the best one are bold."""
    return [
        Cell(value, bold=round(value, digits) == round(best, digits), digits=digits)
        for value in values
    ]
