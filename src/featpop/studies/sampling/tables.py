"""The study's tables."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

from featpop.io.names import slug
from featpop.report.table import Cell, Columns, Table, p_value, p_values, percent
from featpop.studies.sampling.results import DatasetResults
from featpop.studies.sampling.settings import METRICS

OVERLAP = "Folds overlap, so this test overstates certainty."
VERDICTS = {"precision": ("Precision", 2), "recall": ("Recall", 1), "fpr": ("False alarms", 4)}


def advice_table(every: Sequence[DatasetResults]) -> Table:
    rows = []
    for results in every:
        classifier = results.advice["classifier"]
        for ratio in results.ratios if len(every) == 1 else [results.advice["ratio"]]:
            rates = results.rates(classifier, ratio)
            rows.append(
                [results.dataset, classifier, Cell(ratio, bold=ratio == results.advice["ratio"])]
                + [round(results.mean("n_train", classifier, ratio))]
                + [results.mean(metric, classifier, ratio) for metric in METRICS]
                + [percent(rates[rate], digits) for rate, (_, digits) in VERDICTS.items()]
            )
    header = ["Dataset", "Classifier", "Ratio", "Training rows", *METRICS.values()]
    return Table(
        "advice",
        "What to use",
        header + [title for title, _ in VERDICTS.values()],
        rows,
        "On untouched test folds. The last three columns are those of the model's own verdicts, at"
        " a score of 0.5.",
        keys=3,
    )


def details(results: DatasetResults) -> Iterator[Table]:
    for metric in METRICS:
        yield _means(results, metric)
    for rate, (title, digits) in VERDICTS.items():
        title = f"{title} at the true class ratio of {results.true_ratio}"
        cell = partial(_rate, results, rate, digits)
        yield _grid(results, rate, title, cell, "At a score of 0.5, over all test folds.")
    if len(results.table("anova")):
        yield _anova(results)
        for term in ("ratio", "classifier", "ratio:classifier"):
            yield _tukey(results, term)
    yield _comparison(results)


def _table(
    results: DatasetResults,
    name: str,
    title: str,
    header: list[str],
    rows: list[list[object]],
    note: str,
) -> Table:
    return Table(
        f"{slug(results.dataset)}_{name}", f"{title}: {results.dataset}", header, rows, note
    )


def _grid(
    results: DatasetResults, name: str, title: str, cell: Callable[[str, str], Cell], note: str
) -> Table:
    rows: list[list[object]] = [
        [classifier, *(cell(classifier, ratio) for ratio in results.ratios)]
        for classifier in results.classifiers
    ]
    return _table(results, name, title, ["Classifier", *results.ratios], rows, note)


def _rate(results: DatasetResults, rate: str, digits: int, classifier: str, ratio: str) -> Cell:
    return percent(results.rates(classifier, ratio)[rate], digits)


def _means(results: DatasetResults, metric: str) -> Table:
    best = results.table("evaluation").groupby(["classifier", "ratio"])[metric].mean().idxmax()

    def cell(classifier: str, ratio: str) -> Cell:
        return Cell(results.mean(metric, classifier, ratio), best == (classifier, ratio), digits=4)

    note = "The highest is in bold. The table of Tukey's groups for pairs has each one's SD."
    return _grid(results, metric, f"Mean {METRICS[metric]} by ratio", cell, note)


def _anova(results: DatasetResults) -> Table:
    rows = []
    for row in results.table("anova").itertuples():
        tests = [Cell(row.f, digits=1), p_value(row.p), row.partial_eta_sq, row.omega_sq]
        rows.append(
            [METRICS[row.metric], row.term, int(row.df), Cell(row.sum_sq, digits=4), row.eta_sq]
            + ([None] * 4 if row.term == "residual" else tests)
        )
    header = ["Metric", "Term", "df", "Sum of squares", "Eta squared", "F", "p"]
    header += ["Partial eta squared", "Omega squared"]
    return _table(results, "anova", "Two-way ANOVA", header, rows, OVERLAP)


def _tukey(results: DatasetResults, term: str) -> Table:
    keys, header, sides = term.split(":"), [], []
    for metric, name in METRICS.items():
        groups = results.table("tukey", metric=metric, term=term)
        header += [*map(str.capitalize, keys), name, "SD", "Group"]
        sides.append(
            [
                [*row[keys], Cell(row["mean"], digits=4), Cell(row["sd"], digits=4), row["letters"]]
                for _, row in groups.iterrows()
            ]
        )
    what = "pairs" if len(keys) > 1 else f"{term}s"
    note = f"Those that share a letter do not differ at 5%. {OVERLAP}"
    rows = [left + right for left, right in zip(*sides, strict=True)]
    return _table(results, f"tukey_{what}", f"Tukey's HSD for {what}", header, rows, note)


def _comparison(results: DatasetResults) -> Table:
    columns: Columns = {"Classifier": "classifier", "Ratio": "ratio", "AUPRC": "mean"}
    columns |= {"Against the best": "difference", "From": "low", "To": "high"}
    columns["p (Holm)"] = p_values("p_holm")
    name, title = (
        f"{slug(results.dataset)}_comparison",
        f"Each pair against the best: {results.dataset}",
    )
    note = "The corrected resampled t-test, with its 95% interval."
    return Table.of(name, title, results.against_best, columns, note)
