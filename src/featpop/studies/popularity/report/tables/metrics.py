"""Build the tables that a paper on feature selection reports: metrics, baselines and lists."""

from collections.abc import Iterator

import pandas as pd

from featpop.evaluation.confusion import Confusion
from featpop.phrases import count
from featpop.report.table import Columns, Table, p_values, percents, rounded, side_by_side
from featpop.report.titles import proper_name
from featpop.selection import ListName
from featpop.studies.popularity.report.notes import MAIN_RECALL, how_tested, lead_classifier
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
        "Attack": "dataset",
        "AUC": "auc",
        "AUPRC": "auprc",
        "Precision": "precision",
        "Recall at a preset threshold": "recall",
        "F1": "f1",
        "MCC": "mcc",
        "False-alarm rate": percents("fpr", 1),
        "Attack rows flagged (TP)": rounded("tp", 0),
        "Normal rows flagged (FP)": rounded("fp", 0),
        "Attack rows missed (FN)": rounded("fn", 0),
        "Normal rows passed (TN)": rounded("tn", 0),
    }
    note = (
        f"Unlike {MAIN_RECALL}, this recall uses a threshold that was set before the test. The"
        f" threshold aims at {100 * settings.false_alarms:g}% false alarms on normal rows that were"
        " kept out of training, and is 0.5 if there are too few of those. The actual false-alarm"
        " rate can differ, so read each recall together with it. The counts add up the test rows"
        " of all folds, and are averaged over any repeats. They may cover only some of the data's"
        " rows. The test on unseen hosts covers all hosts, but samples the rows of very busy ones."
        " The test on later traffic covers the later half of the rows. A fold without attack rows"
        " is skipped. All"
        " measures but AUC and AUPRC are computed from these counts, so a large fold weighs more."
        f" AUC, AUPRC and {MAIN_RECALL} are means in which each fold counts equally, so they can be"
        " far lower or higher. AUPRC, precision, F1 and MCC depend on how rare the attack is in"
        f" this data. {how_tested(results)}"
    )
    title = f"Detailed results of {lead_classifier(results)} with each list"
    table = Table.of("metrics", title, pd.DataFrame(rows), columns, note, keys=2)
    return table.with_missing_as("undefined")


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
        "Selector": lambda row: proper_name(row["method"]),
        "Mean AUC over the attacks": "auc",
        "Mean recall over the attacks": percents("recall_1pct"),
        "Stability": rounded("stability", 2),
        "Features chosen with shuffled labels": rounded("shuffled_length", 1),
        "CPU seconds for one selection": rounded("seconds", 2),
    }
    note = (
        f"Each selector chose up to {count(settings.shortlist_size, 'feature')}, which were tested"
        f" with {lead_classifier(results)}. Recall is measured at 1% false alarms like"
        f" {MAIN_RECALL}, but here it is averaged over the attacks. {how_tested(results)} To"
        " measure stability, the selection was repeated on"
        f" {count(settings.draws, 'new undersample')}. With shuffled labels there is nothing to"
        " find, so a good selector chooses no features."
    )
    title = "The shortlist compared with established selectors"
    return Table.of("baselines", title, rows, columns, note).with_missing_as("undefined")


def _baseline_tests_table(results: PopularityResults) -> Table:
    """Return the table that tests each baseline's AUC against the shortlist's, on each dataset."""
    settings = results.settings
    rows = results.on_hardest_splits(
        "baseline_comparison", settings.lead_protocol, classifier=settings.lead_classifier
    )
    columns: Columns = {
        "Baseline": lambda row: proper_name(row["method"]),
        "Attack": "dataset",
        "AUC of the baseline": "auc",
        "Difference from the shortlist": "difference",
        "95% interval, lower end": "low",
        "95% interval, upper end": "high",
        "p-value after Holm's correction": p_values("p_holm"),
    }
    note = (
        "The difference is the baseline's AUC minus the shortlist's, so a negative value favours"
        f" the shortlist. Both were tested with {lead_classifier(results)} on the same folds. The"
        " interval and the p-value come from the corrected resampled t-test. Holm's correction"
        f" allows for the number of comparisons. {how_tested(results)}"
    )
    title = "The AUC of each baseline compared with that of the shortlist"
    table = Table.of("baseline_tests", title, rows, columns, note, keys=2)
    return table.with_missing_as("not tested")


def _lists_table(results: PopularityResults) -> Table:
    """Return the table that shows the leading list beside each baseline's and each given list."""
    names = [results.lead_list, *map(ListName, results.settings.other_list_names)]
    features_by_title = {results.list_title(name): results.features(name) for name in names}
    header, rows = side_by_side(features_by_title)
    note = (
        "A selector's list is shown as it was chosen with no test rows set aside. Under the"
        " nested protocol, each fold chooses its own list, which may differ from this one."
    )
    return Table("lists", "The features on each list", header, rows, note, keys=0)
