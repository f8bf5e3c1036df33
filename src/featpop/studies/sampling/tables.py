"""The tables of the undersampling study."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from featpop.io.names import slug
from featpop.report.table import Cell, Columns, Table, p_value, p_values, percent
from featpop.studies.sampling.results import DatasetResults
from featpop.studies.sampling.settings import METRICS

OVERLAP_NOTE = "The folds share training rows, so this test finds significance too easily."
TERM_TITLES = {
    "ratio": "Ratio",
    "classifier": "Classifier",
    "ratio:classifier": "Combination of both",
    "residual": "Unexplained",
}
"""The title of each term of the analysis of variance."""
RATE_TITLES = {"precision": "Precision", "recall": "Recall", "fpr": "False alarms"}
RATE_DIGITS = {"precision": 2, "recall": 1, "fpr": 4}
"""The number of decimals with which each rate is shown as a percentage."""


def overview_table(datasets: Sequence[DatasetResults]) -> Table:
    """Return the few columns of `advice_table` that fit the first screen."""
    advice = advice_table(datasets)
    if len(datasets) == 1:
        title = f"How {datasets[0].advice['classifier']} does at each training ratio"
        header = ["Ratio", "AUPRC", "Recall", "False alarms", "Precision"]
    else:
        title = "The recommended classifier and ratio for each attack"
        header = ["Attack", "Classifier", "Ratio", "AUPRC", "Recall", "False alarms"]
    columns = [advice.header.index(heading) for heading in header]
    rows = [[row[column] for column in columns] for row in advice.rows]
    return Table("overview", title, header, rows, advice.note)


def advice_table(datasets: Sequence[DatasetResults]) -> Table:
    """Return the scores of each dataset's recommended pair.

    If there is only one dataset, its recommended classifier is shown at every ratio.
    """
    rows = []
    for results in datasets:
        ratios = results.ratios if len(datasets) == 1 else [results.advice["ratio"]]
        rows += [_advice_row(results, ratio) for ratio in ratios]
    header = ["Attack", "Classifier", "Ratio", "Training rows"]
    header += [*METRICS.values(), *RATE_TITLES.values()]
    note = (
        "The recommended ratio is in bold, and none means no undersampling. The test rows are never"
        " undersampled. For recall, false alarms and precision, a row is flagged if its score is"
        " above 0.5."
    )
    return Table("advice", "All scores of the recommended classifier", header, rows, note, keys=3)


def detail_tables(results: DatasetResults) -> Iterator[Table]:
    """Yield one dataset's tables of scores and tests, with the dataset in each name and title."""
    tables = [_metric_table(results, metric) for metric in METRICS]
    tables += [_rate_table(results, rate) for rate in RATE_TITLES]
    if len(results.table("anova")):
        tables.append(_anova_table(results))
        for term in ("ratio", "classifier", "ratio:classifier"):
            tables.append(_tukey_table(results, term))
    tables.append(_comparison_table(results))
    for table in tables:
        yield replace(
            table,
            name=f"{slug(results.dataset)}_{table.name}",
            title=f"{table.title} ({results.dataset})",
        )


def _advice_row(results: DatasetResults, ratio: str) -> list[object]:
    """Return the cells for the recommended classifier at one ratio."""
    advice = results.advice
    classifier = advice["classifier"]
    rates = results.pooled_rates(classifier, ratio)
    return [
        results.dataset,
        classifier,
        Cell(ratio, bold=ratio == advice["ratio"]),
        round(results.mean("n_train", classifier, ratio)),
        *(results.mean(metric, classifier, ratio) for metric in METRICS),
        *(percent(rates[rate], RATE_DIGITS[rate]) for rate in RATE_TITLES),
    ]


def _classifier_by_ratio_table(
    results: DatasetResults, name: str, title: str, cell: Callable[[str, str], Cell], note: str
) -> Table:
    """Return a table with a row for each classifier, and `cell(classifier, ratio)` in each cell."""
    rows = []
    for classifier in results.classifiers:
        cells = [cell(classifier, ratio) for ratio in results.ratios]
        rows.append([classifier, *cells])
    return Table(name, title, ["Classifier", *results.ratios], rows, note)


def _metric_table(results: DatasetResults, metric: str) -> Table:
    """Return each pair's mean AUC or AUPRC."""
    means = results.table("evaluation").groupby(["classifier", "ratio"])[metric].mean()
    best_pair = means.idxmax()

    def cell(classifier: str, ratio: str) -> Cell:
        is_best = (classifier, ratio) == best_pair
        return Cell(results.mean(metric, classifier, ratio), bold=is_best, digits=4)

    title = f"Mean {METRICS[metric]} of each classifier at each training ratio"
    note = (
        "The highest mean over the test folds is in bold. The standard deviations are in the table"
        " of Tukey's test for pairs."
    )
    return _classifier_by_ratio_table(results, metric, title, cell, note)


def _rate_table(results: DatasetResults, rate: str) -> Table:
    """Return each pair's precision, recall or false-alarm rate."""

    def cell(classifier: str, ratio: str) -> Cell:
        return percent(results.pooled_rates(classifier, ratio)[rate], RATE_DIGITS[rate])

    title = f"{RATE_TITLES[rate]} of each classifier at each training ratio"
    note = (
        "A row is flagged if its score is above 0.5. The rows of all test folds are counted"
        f" together, and keep the data's ratio of {results.true_ratio} normal rows to attack rows."
    )
    return _classifier_by_ratio_table(results, rate, title, cell, note)


def _anova_table(results: DatasetResults) -> Table:
    """Return the F test and the effect sizes of each term, for each metric."""
    variance_header = [
        "Metric",
        "Source of variation",
        "Degrees of freedom",
        "Sum of squares",
        "Eta squared",
    ]
    test_header = ["F statistic", "p-value", "Partial eta squared", "Omega squared"]
    rows = []
    for row in results.table("anova").itertuples():
        cells = [METRICS[row.metric], TERM_TITLES[row.term], int(row.df)]
        cells += [Cell(row.sum_sq, digits=4), row.eta_sq]
        if row.term == "residual":
            cells += [None] * len(test_header)
        else:
            cells += [Cell(row.f, digits=1), p_value(row.p), row.partial_eta_sq, row.omega_sq]
        rows.append(cells)
    note = (
        "Eta squared is the share of all variation in the metric that a source explains. Partial"
        " eta squared leaves out what the other sources explain, and omega squared is a less biased"
        f" estimate of eta squared. {OVERLAP_NOTE}"
    )
    title = "Two-way analysis of variance (ANOVA)"
    return Table("anova", title, variance_header + test_header, rows, note)


def _tukey_table(results: DatasetResults, term: str) -> Table:
    """Return Tukey's letter groups for one term of the ANOVA, with the two metrics side by side."""
    factors = term.split(":")
    header = []
    for title in METRICS.values():
        header += [*map(str.capitalize, factors), f"Mean {title}", "Standard deviation", "Group"]
    left_rows, right_rows = (_tukey_rows(results, term, metric) for metric in METRICS)
    rows = [left + right for left, right in zip(left_rows, right_rows, strict=True)]
    compared = "pairs" if len(factors) > 1 else f"{term}s"
    note = (
        "The left half is sorted by AUC, and the right half by AUPRC. Entries whose groups share a"
        f" letter do not differ significantly at the 5% level. {OVERLAP_NOTE}"
    )
    return Table(f"tukey_{compared}", f"Tukey's HSD test for {compared}", header, rows, note)


def _tukey_rows(results: DatasetResults, term: str, metric: str) -> list[list[object]]:
    """Return one metric's half of each row of `_tukey_table`, with the highest mean first."""
    factors = term.split(":")
    return [
        [*row[factors], Cell(row["mean"], digits=4), Cell(row["sd"], digits=4), row["letters"]]
        for _, row in results.table("tukey", metric=metric, term=term).iterrows()
    ]


def _comparison_table(results: DatasetResults) -> Table:
    """Return each pair's corrected t-test against the pair with the best AUPRC."""
    columns: Columns = {
        "Classifier": "classifier",
        "Ratio": "ratio",
        "AUPRC": "mean",
        "Difference from the best": "difference",
        "95% interval, lower end": "low",
        "95% interval, upper end": "high",
        "Corrected p-value": p_values("p_holm"),
    }
    title = "Each classifier and ratio against the pair with the best AUPRC"
    note = (
        "The interval and the p-value are those of the difference, by the corrected resampled"
        " t-test, which allows for folds that share training rows. Holm's method corrects the"
        " p-value for the number of comparisons."
    )
    return Table.of("comparison", title, results.tests_against_best, columns, note=note)
