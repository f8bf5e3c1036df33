"""Build the tables that a paper on feature selection reports: metrics, baselines and lists."""

from collections.abc import Iterator

import pandas as pd

from featpop.evaluation.confusion import Confusion
from featpop.report.table import Columns, Table, p_values, percents, rounded, side_by_side
from featpop.selection import ListName
from featpop.studies.popularity.report.results import PopularityResults
from featpop.tidy import where


def metric_tables(results: PopularityResults) -> Iterator[Table]:
    """Yield the table of metrics, and those of any baselines and given lists."""
    yield _metrics_table(results)
    if results.settings.baselines:
        yield _baselines_table(results)
        yield _baseline_tests_table(results)
    if results.settings.other_list_names:
        yield _lists_table(results)


def _metrics_table(results: PopularityResults) -> Table:
    """Return the table of the lead classifier's metrics, with a row for each list and dataset."""
    settings = results.settings
    rows = []
    for name, scores in results.scores_by_list(settings.lead_protocol).items():
        for dataset in results.datasets:
            trials = where(scores, classifier=settings.lead_classifier, dataset=dataset)
            rows.append({"list": results.list_title(name), "dataset": dataset, **_combine(trials)})
    columns: Columns = {
        "List": "list",
        "Dataset": "dataset",
        "AUC": "auc",
        "AUPRC": "auprc",
        "Precision": "precision",
        "Recall": "recall",
        "F1": "f1",
        "MCC": "mcc",
        "False alarms": percents("fpr", 1),
        "TP": rounded("tp", 0),
        "FP": rounded("fp", 0),
        "FN": rounded("fn", 0),
        "TN": rounded("tn", 0),
    }
    note = (
        f"Each fold's threshold is set for {100 * settings.false_alarms:g}% false alarms on its"
        " spare normal training rows. It is 0.5 if none are left, and a tie at the top is flagged"
        " whole, so compare the false alarms too."
        " Counts are summed over the folds and averaged over the repeats, and the"
        " rates are theirs. Precision, F1 and MCC depend on how rare the attack is in these files."
    )
    title = f"Metrics of {settings.lead_classifier}, {settings.lead_protocol} protocol"
    return Table.of("metrics", title, pd.DataFrame(rows), columns, note, keys=2)


def _combine(trials: pd.DataFrame) -> dict[str, float]:
    """Return the trials' mean AUC and AUPRC, their counts per repeat, and those counts' rates."""
    counts = trials[["tp", "fn", "fp", "tn"]].sum()
    tp, fn, fp, tn = map(int, counts)
    confusion = Confusion(tp, fn, fp, tn)
    counts_per_repeat = counts / trials["repeat"].nunique()
    return {
        **trials[["auc", "auprc"]].mean(),
        **confusion.rates(),
        **confusion.summaries(),
        **counts_per_repeat,
    }


def _baselines_table(results: PopularityResults) -> Table:
    """Return the table of the scores, stability and cost of the shortlist and each baseline."""
    settings = results.settings
    rows = results.table("selection_time").set_index("method")
    real_draws = results.table("stability", across="draw", fst_a=None).set_index("method")
    shuffled_draws = results.table("stability", across="shuffled", fst_a=None).set_index("method")
    rows["stability"] = real_draws["stability"]
    rows["shuffled_length"] = shuffled_draws["mean_length"]
    means = {method: results.mean_metrics(ListName(method)).mean() for method in rows.index}
    rows = rows.join(pd.DataFrame(means).T).reset_index()
    columns: Columns = {
        "Selector": "method",
        "AUC": "auc",
        "Caught": percents("recall_1pct"),
        "Stability": rounded("stability", 2),
        "Length, shuffled": rounded("shuffled_length", 1),
        "CPU seconds": rounded("seconds", 2),
    }
    note = (
        f"Means over the datasets for {settings.lead_classifier}, {settings.lead_protocol}"
        " protocol. Caught: at 1% false alarms. Stability and the length with shuffled labels are"
        f" over {settings.draws} undersamples. Seconds are those of one selection."
    )
    title = f"The shortlist and its baselines, at up to {settings.shortlist_size} features"
    return Table.of("baselines", title, rows, columns, note)


def _baseline_tests_table(results: PopularityResults) -> Table:
    """Return the table that tests each baseline's AUC against the shortlist's, on each dataset."""
    settings = results.settings
    rows = results.on_hardest_splits(
        "baseline_comparison", settings.lead_protocol, classifier=settings.lead_classifier
    )
    columns: Columns = {
        "Baseline": "method",
        "Dataset": "dataset",
        "AUC": "auc",
        "Difference": "difference",
        "From": "low",
        "To": "high",
        "Holm's p": p_values("p_holm"),
    }
    note = (
        "The baseline's AUC less the shortlist's on the same folds, with the 95% interval of the"
        " corrected resampled t-test."
    )
    title = "Each baseline against the shortlist"
    return Table.of("baseline_tests", title, rows, columns, note, keys=2)


def _lists_table(results: PopularityResults) -> Table:
    """Return the table that shows the leading list beside each baseline's and each given list."""
    names = [results.lead_list, *map(ListName, results.settings.other_list_names)]
    features_by_title = {results.list_title(name): results.features(name) for name in names}
    header, rows = side_by_side(features_by_title)
    return Table("lists", "The lists, from all rows", header, rows, keys=0)
