"""The tables of the undersampling study."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from featpop.io.names import slug
from featpop.report.table import Cell, Columns, Table, p_value, p_values, percent
from featpop.studies.sampling.results import DatasetResults
from featpop.studies.sampling.settings import METRICS

OVERLAP_NOTE = "Folds overlap, so this test overstates certainty."
RATE_TITLES = {"precision": "Precision", "recall": "Recall", "fpr": "False alarms"}
RATE_DIGITS = {"precision": 2, "recall": 1, "fpr": 4}
"""The number of decimals with which each rate is shown as a percentage."""


def advice_table(datasets: Sequence[DatasetResults]) -> Table:
    """Return the scores of each dataset's recommended pair.

    If there is only one dataset, its recommended classifier is shown at every ratio.
    """
    rows = []
    for results in datasets:
        ratios = results.ratios if len(datasets) == 1 else [results.advice["ratio"]]
        rows += [_advice_row(results, ratio) for ratio in ratios]
    header = ["Dataset", "Classifier", "Ratio", "Training rows"]
    header += [*METRICS.values(), *RATE_TITLES.values()]
    note = (
        "On untouched test folds. The last three columns are those of the model's own verdicts, at"
        " a score of 0.5."
    )
    return Table("advice", "What to use", header, rows, note, keys=3)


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
            title=f"{table.title}: {results.dataset}",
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

    title = f"Mean {METRICS[metric]} by ratio"
    note = "The highest is in bold. The table of Tukey's groups for pairs has each one's SD."
    return _classifier_by_ratio_table(results, metric, title, cell, note)


def _rate_table(results: DatasetResults, rate: str) -> Table:
    """Return each pair's precision, recall or false-alarm rate."""

    def cell(classifier: str, ratio: str) -> Cell:
        return percent(results.pooled_rates(classifier, ratio)[rate], RATE_DIGITS[rate])

    title = f"{RATE_TITLES[rate]} at the true class ratio of {results.true_ratio}"
    note = "At a score of 0.5, over all test folds."
    return _classifier_by_ratio_table(results, rate, title, cell, note)


def _anova_table(results: DatasetResults) -> Table:
    """Return the F test and the effect sizes of each term, for each metric."""
    variance_header = ["Metric", "Term", "df", "Sum of squares", "Eta squared"]
    test_header = ["F", "p", "Partial eta squared", "Omega squared"]
    rows = []
    for row in results.table("anova").itertuples():
        cells = [METRICS[row.metric], row.term, int(row.df), Cell(row.sum_sq, digits=4), row.eta_sq]
        if row.term == "residual":
            cells += [None] * len(test_header)
        else:
            cells += [Cell(row.f, digits=1), p_value(row.p), row.partial_eta_sq, row.omega_sq]
        rows.append(cells)
    return Table("anova", "Two-way ANOVA", variance_header + test_header, rows, OVERLAP_NOTE)


def _tukey_table(results: DatasetResults, term: str) -> Table:
    """Return Tukey's letter groups for one term of the ANOVA, with the two metrics side by side."""
    factors = term.split(":")
    header = []
    for title in METRICS.values():
        header += [*map(str.capitalize, factors), title, "SD", "Group"]
    left_rows, right_rows = (_tukey_rows(results, term, metric) for metric in METRICS)
    rows = [left + right for left, right in zip(left_rows, right_rows, strict=True)]
    compared = "pairs" if len(factors) > 1 else f"{term}s"
    note = f"Those that share a letter do not differ at 5%. {OVERLAP_NOTE}"
    return Table(f"tukey_{compared}", f"Tukey's HSD for {compared}", header, rows, note)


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
        "Against the best": "difference",
        "From": "low",
        "To": "high",
        "p (Holm)": p_values("p_holm"),
    }
    title = "Each pair against the best"
    note = "The corrected resampled t-test, with its 95% interval."
    return Table.of("comparison", title, results.tests_against_best, columns, note=note)
