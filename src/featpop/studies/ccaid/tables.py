"""The tables of the CCAID study."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import pandas as pd

from featpop.evaluation.verdicts import TIMES, detected
from featpop.report.table import Cell, Table, percent, side_by_side
from featpop.studies.ccaid import FEATURE_SETS
from featpop.studies.ccaid.results import TYPE_NAMING_ENGINES, category_accuracy
from featpop.studies.ccaid.split_results import SplitResults

RATE_TITLES = {
    "accuracy": "Accuracy",
    "error": "Error rate",
    "precision": "Precision",
    "recall": "Recall",
    "fpr": "False alarms (FPR)",
    "fnr": "Missed attacks (FNR)",
    "far": "Mean of FPR and FNR",
}
ENGINE_TITLES = {
    "binary_engine": "Binary engine",
    "multiclass_engine": "Multi-class engine",
    "chain": "Both engines in turn",
}

PAPER_TABLE_NUMBERS = {"sizes": 3, "features": 7, "binary": 9, "multiclass_engine": 10, "times": 11}
"""The number that a table of the paper's split has in the paper, by the table's name."""


def overview_table(splits: Sequence[SplitResults]) -> Table:
    """Return the main results of both engines on the selected features, with a column per split."""
    measures = ["Recall", "False alarms", "Accuracy (attack or normal)"]
    measures += ["Attack rows given the correct type", "All rows given the correct class"]
    columns: list[list[object]] = []
    for results in splits:
        rates = results.binary_rates()
        shares = [rates["recall"], rates["fpr"], rates["accuracy"]]
        shares += [category_accuracy(results.counts(engine)) for engine in TYPE_NAMING_ENGINES]
        columns.append([*(percent(share, 2) for share in shares), len(results.selected_features)])
    rows = list(zip([*measures, "Selected features"], *columns, strict=True))
    header = ["Result", *(f"On {results.title}" for results in splits)]
    note = (
        "The paper's split pools all files, and tests on a random fifth of their rows. A row's"
        " class is normal or its type of attack. Attacks that the config gives no type are left out"
        " of the results on types and classes."
    )
    return Table("overview", "How CCAID does with the selected features", header, rows, note)


def detail_tables(results: SplitResults) -> Iterator[Table]:
    """Yield the tables that every split has, with the split in each name and title."""
    tables = [
        _sizes_table(results),
        _features_table(results),
        _binary_table(results),
        *(_category_table(results, engine) for engine in TYPE_NAMING_ENGINES),
        *(_confusion_table(results, engine) for engine in ENGINE_TITLES),
        _attacks_table(results),
        _times_table(results),
    ]
    for table in tables:
        yield replace(
            table,
            name=f"{results.split}_{table.name}",
            title=f"{table.title}, when testing on {results.title}",
            number=PAPER_TABLE_NUMBERS.get(table.name) if results.split == "paper" else None,
        )


def validation_table(results: SplitResults) -> Table:
    """Return the mean and spread of each engine's accuracy over the validation folds."""
    by_engine = results.table("validation").groupby(["classifier", "features"])["accuracy"]
    rows = []
    for (engine, feature_set), accuracies in by_engine:
        cells = [percent(value, 2) for value in accuracies.agg(["mean", "std", "min", "max"])]
        rows.append([ENGINE_TITLES[engine], feature_set, len(accuracies), *cells])
    header = ["Engine", "Features", "Folds", "Mean accuracy", "Standard deviation"]
    header += ["Lowest accuracy", "Highest accuracy"]
    title = "Accuracy in a cross-validation on the validation rows"
    note = "The paper's split sets aside a tenth of all rows for this cross-validation."
    return Table("validation", title, header, rows, note, number=12, keys=2)


def _rate_cells(rates: pd.Series) -> list[Cell]:
    """Return a percentage for each rate of `RATE_TITLES`."""
    return [percent(rates[rate], 2) for rate in RATE_TITLES]


def _sizes_table(results: SplitResults) -> Table:
    """Return the number of rows of each category in each subset of the split."""
    sizes = results.table("sizes").pivot_table(
        values="rows", index="category", columns="part", aggfunc="sum", fill_value=0
    )
    headings = {"train": "Training rows", "test": "Test rows", "validation": "Validation rows"}
    subsets = [subset for subset in headings if subset in sizes]
    header = ["Class", *(headings[subset] for subset in subsets)]
    return Table(
        "sizes", "The number of rows of each class", header, list(sizes[subsets].itertuples())
    )


def _features_table(results: SplitResults) -> Table:
    """Return each ranker's list beside the selected features, which are in bold on the lists."""
    selected = results.selected_features
    listed = results.table("rankings", listed=True).sort_values("rank")
    lists: dict[str, Sequence[object]] = {}
    for ranker, features in listed.groupby("ranker")["feature"]:
        lists[ranker] = [Cell(feature, bold=feature in selected) for feature in features]
    lists["Selected (on all three lists)"] = selected
    header, rows = side_by_side(lists)
    note = "Each ranker saw only the training rows. The selected features are in bold."
    return Table("features", "Each ranker's list of features", header, rows, note, keys=0)


def _binary_table(results: SplitResults) -> Table:
    """Return the rates of the binary engine and of each baseline, on both sets of features."""
    rows = [
        [rates["classifier"], rates["features"], *_rate_cells(rates)]
        for _, rates in results.table("evaluation").iterrows()
    ]
    header = ["Classifier", "Features", *RATE_TITLES.values()]
    note = (
        "FPR is the share of normal rows that are flagged, and FNR is the share of attack rows that"
        " are missed. The paper calls their mean FAR."
    )
    title = "How well each classifier tells attacks from normal rows"
    return Table("binary", title, header, rows, note, keys=2)


def _category_table(results: SplitResults, engine: str) -> Table:
    """Return an engine's rates for each category and their means, on both sets of features."""
    rows = []
    for feature_set in FEATURE_SETS:
        category_rates = results.table("categories", classifier=engine, features=feature_set)
        for _, rates in category_rates.iterrows():
            n_rows = rates["tp"] + rates["fn"]
            rows.append([rates["category"], feature_set, n_rows, *_rate_cells(rates)])
        means = [percent(category_rates[rate].mean(), 2) for rate in RATE_TITLES]
        rows.append(["Mean", feature_set, None, *means])
    tested = "the attack rows" if engine == "multiclass_engine" else "all rows"
    note = (
        f"Each class is scored against all other classes among {tested}. A rare class has a high"
        " accuracy even if it is never found, so read its recall."
    )
    header = ["Class", "Features", "Test rows", *RATE_TITLES.values()]
    title = f"{ENGINE_TITLES[engine]}: results for each class"
    return Table(engine, title, header, rows, note, keys=2)


def _confusion_table(results: SplitResults, engine: str) -> Table:
    matrix = results.confusion_matrix(engine)
    return Table(
        name=f"{engine}_confusion",
        title=f"{ENGINE_TITLES[engine]}: confusion matrix",
        header=["True class", *(f"Called {verdict}" for verdict in matrix.columns)],
        rows=list(matrix.itertuples()),
        note="Each cell counts test rows. The engines use the selected features.",
    )


def _attacks_table(results: SplitResults) -> Table:
    """Return the binary engine's recall for each attack label."""
    attack_counts = results.counts("binary_engine").query("attack")
    rows = []
    for (category, label, seen), counts in attack_counts.groupby(["category", "label", "seen"]):
        in_training = "yes" if seen else "no"
        recall = percent(detected(counts), 1)
        rows.append([label, category, in_training, counts["rows"].sum(), recall])
    header = ["Attack", "Type", "Seen in training", "Test rows", "Recall"]
    note = "These are the results of the binary engine with the selected features."
    return Table("attacks", "Recall for each kind of attack", header, rows, note)


def _times_table(results: SplitResults) -> Table:
    """Return each classifier's CPU seconds for training and testing, on both sets of features."""
    times = results.table("counts").pivot_table(
        values=TIMES, index="classifier", columns="features", sort=False
    )
    columns = [(time, feature_set) for time in TIMES for feature_set in FEATURE_SETS]
    header = ["Classifier"]
    for time, feature_set in columns:
        step = time.removesuffix("_seconds")
        header.append(f"Seconds to {step}, {feature_set} features")
    return Table(
        "times", "The CPU time of each classifier", header, list(times[columns].itertuples())
    )
