"""The tables that a paper on feature selection reports: metrics, baselines and given lists."""

from collections.abc import Iterator

import pandas as pd

from featpop.evaluation.confusion import Confusion
from featpop.report.table import Columns, Table, p_values, percents, rounded, side_by_side
from featpop.selection import ListName
from featpop.studies.popularity.report.results import PopularityResults


def metric_tables(results: PopularityResults) -> Iterator[Table]:
    yield _metrics(results)
    if results.settings.baselines:
        yield from (_baselines(results), _baseline_tests(results))
    if results.settings.others:
        lists = [results.lead, *map(ListName, results.settings.others)]
        features = side_by_side({results.title(name): results.features(name) for name in lists})
        yield Table("lists", "The lists, from all rows", *features, keys=0)


def _metrics(results: PopularityResults) -> Table:
    settings, rows = results.settings, []
    for name, scores in results.evaluated(settings.lead_protocol).items():
        scores = scores[scores["classifier"] == settings.lead_classifier]
        for dataset in results.datasets:
            own = scores[scores["dataset"] == dataset]
            counts = own[["tp", "fn", "fp", "tn"]].sum()
            total = Confusion(*map(int, counts))
            rows.append(
                {"list": results.title(name), "dataset": dataset, **own[["auc", "auprc"]].mean()}
                | total.rates()
                | total.summaries()
                | dict(counts / own["repeat"].nunique())
            )
    columns: Columns = {"List": "list", "Dataset": "dataset", "AUC": "auc", "AUPRC": "auprc"}
    columns |= {"Precision": "precision", "Recall": "recall", "F1": "f1", "MCC": "mcc"}
    columns["False alarms"] = percents("fpr", 1)
    columns |= {count.upper(): rounded(count, 0) for count in ("tp", "fp", "fn", "tn")}
    note = (
        f"Each fold's threshold is set for {100 * settings.false_alarms:g}% false alarms on its"
        " spare normal training rows. It is 0.5 if none are left, and a tie at the top is flagged"
        " whole, so compare the false alarms too."
        " Counts are summed over the folds and averaged over the repeats, and the"
        " rates are theirs. Precision, F1 and MCC depend on how rare the attack is in these files."
    )
    title = f"Metrics of {settings.lead_classifier}, {settings.lead_protocol} protocol"
    return Table.of("metrics", title, pd.DataFrame(rows), columns, note, keys=2)


def _baselines(results: PopularityResults) -> Table:
    rows = results.table("selection_time").set_index("method")
    for column, across in (("stability", "draw"), ("mean_length", "shuffled")):
        rows[column] = results.table("stability", across=across, fst_a=None).set_index("method")[
            column
        ]
    means = {method: results.means(ListName(method)).mean() for method in rows.index}
    columns: Columns = {"Selector": "method", "AUC": "auc", "Caught": percents("recall_1pct")}
    columns |= {"Stability": rounded("stability", 2), "Length, shuffled": rounded("mean_length", 1)}
    columns["CPU seconds"] = rounded("seconds", 2)
    settings = results.settings
    note = (
        f"Means over the datasets for {settings.lead_classifier}, {settings.lead_protocol}"
        " protocol. Caught: at 1% false alarms. Stability and the length with shuffled labels are"
        f" over {settings.draws} undersamples. Seconds are those of one selection."
    )
    title = f"The shortlist and its baselines, at up to {settings.shortlist_size} features"
    return Table.of(
        "baselines", title, rows.join(pd.DataFrame(means).T).reset_index(), columns, note
    )


def _baseline_tests(results: PopularityResults) -> Table:
    settings = results.settings
    rows = results.of_lead_splits(
        "baseline_comparison", settings.lead_protocol, classifier=settings.lead_classifier
    )
    columns: Columns = {"Baseline": "method", "Dataset": "dataset", "AUC": "auc"}
    columns |= {"Difference": "difference", "From": "low", "To": "high"}
    columns["Holm's p"] = p_values("p_holm")
    note = (
        "The baseline's AUC less the shortlist's on the same folds, with the 95% interval of the"
        " corrected resampled t-test."
    )
    return Table.of(
        "baseline_tests", "Each baseline against the shortlist", rows, columns, note, keys=2
    )
