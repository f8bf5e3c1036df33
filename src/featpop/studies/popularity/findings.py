"""The study's answer, in sentences that are computed from its results."""

from collections.abc import Iterator
from itertools import chain

import pandas as pd

from featpop.data.datasets import labelled
from featpop.report.page import Answer
from featpop.report.phrases import count, names, span
from featpop.report.table import Table, percent
from featpop.studies.popularity.cautions import WEAK, cautions, explained_by
from featpop.studies.popularity.lists import ListName
from featpop.studies.popularity.results import Results
from featpop.studies.popularity.trust import MARGIN
from featpop.studies.popularity.trust_tables import families


def answer(results: Results) -> Answer:
    tables = [_held_out_table(results)] if results.has("held_out") else []
    if results.lead.method == "paper":
        headline, sentences = _unchecked(results)
    elif results.features(results.lead):
        headline, sentences = _found(results)
        tables += [_detection(results, results.lead), _features(results)]
    elif len(results.beat_chance(ds_a=1)):
        headline, sentences = _not_shared(results)
        tables += [families(results), _detection(results, ListName("all"))]
    else:
        headline, sentences = _nothing(results)
        tables += [_detection(results, ListName("all"))]
    return Answer(headline, sentences, list(cautions(results)), tables)


def _found(results: Results) -> tuple[str, list[str]]:
    features, means = results.features(results.lead), results.means(results.lead)
    these = count(len(features), "feature")
    if results.has("held_out") and len(tested := _tested(results)):
        headline = (
            f"On the test files, {these} caught {span(tested['recall'], '.0%')} of"
            f" {_each(results, len(tested))}, with {span(tested['false_alarms'], '.1%')} false"
            " alarms."
        )
    elif means["auc"].isna().all():
        headline = f"{these.capitalize()} beat chance."
    else:
        headline = (
            f"{these.capitalize()} caught {span(means['recall_1pct'], '.0%')} of "
            f"{_each(results, len(means))} at 1% false alarms."
        )
    for peers, what in (("same_port", "port"), ("same_file", "source file")):
        if explained := explained_by(results, peers):
            which = "" if len(explained) == len(means) else f"for {names(explained, 3)} "
            headline += f" But {which}they mostly recognise the {what}."
            break
    sentences = [f"{'They are' if len(features) > 1 else 'It is'} {names(features, 12)}."]
    return headline, [*sentences, *_performance(results), *_chance(results), *_sharing(results)]


def _not_shared(results: Results) -> tuple[str, list[str]]:
    found = results.beat_chance(ds_a=1)
    sentences = [
        f"Some features beat chance for {names(found['dataset'].unique())}, but none was chosen for"
        f" {count(results.settings.ds_a[0], 'dataset')} at once. Use a list for each family:"
    ]
    for _, members, features in families(results).rows:
        sentences.append(f"{members}: {features}")
    return "Nothing is shared: these attacks need different features.", sentences


def _nothing(results: Results) -> tuple[str, list[str]]:
    auc = results.means(ListName("all"))["auc"]
    sentences = [
        (
            f"None of the {len(results.store.features):,} features tells the labels apart better"
            " than it does shuffled ones, so there is no list to use."
        ),
        f"With all features, {results.settings.lead_classifier} reaches AUC {span(auc, '.2f')};"
        " guessing reaches 0.5."
        + (
            " Features may matter only in combination, or the rows be too few."
            if auc.max() >= WEAK
            else ""
        ),
    ]
    return "Nothing beat chance.", [*sentences, *_paper_by_chance(results)]


def _unchecked(results: Results) -> tuple[str, list[str]]:
    rates = results.rates(results.lead)
    listed = (
        f"{f} ({rates.rate[f]:.0%} / {rates.chance_rate[f]:.0%})"
        for f in results.features(results.lead)
    )
    return "The paper's tables are regenerated. Its lists are not findings.", [
        (
            f"Its {results.title(results.lead, method=False)} list, with how often each feature is"
            f" on it again / with shuffled labels: {names(listed, 30) or 'empty'}."
        ),
        "For a list that beats chance, add the methods `calibrated` and `shortlist`.",
    ]


def _each(results: Results, datasets: int) -> str:
    one, many = ("attack", "attacks") if results.config["data"]["normal"] else ("class", "classes")
    return f"each of {datasets} {many}" if datasets > 1 else f"the {one}'s rows"


def _tested(results: Results) -> pd.DataFrame:
    return results.rows("held_out", method=results.lead.method).query("attack_rows > 0")


def _performance(results: Results) -> Iterator[str]:
    means, everything = results.means(results.lead), results.means(ListName("all"))
    if results.has("held_out"):
        known = list(chain(results.config["data"]["normal"], *results.config["datasets"].values()))
        strata = results.store.strata
        other = strata[strata["test"] & ~strata["also_normal"] & ~labelled(results.store, known)]
        if len(other) and results.config["data"]["normal"]:
            yield (
                f"{other['rows'].sum():,} test rows are in no dataset, and were not scored:"
                f" {names(other['label'].unique())}."
            )
    if means["auc"].isna().all():
        return
    settings = results.settings
    tests = results.rows(
        "comparison",
        protocol=settings.lead_protocol,
        classifier=settings.lead_classifier,
        **results.lead._asdict(),
    )
    yield (
        f"In cross-validation they catch {span(means['recall_1pct'], '.0%')} at 1% false alarms and"
        f" {span(means['recall_01pct'], '.0%')} at 0.1%. AUC is {span(means['auc'], '.3f')},"
        f" against {span(everything['auc'], '.3f')} with all {len(results.store.features):,}"
        f" features; a loss of {MARGIN} is ruled out for {tests['as_good'].sum()} of {len(tests)}."
    )
    same_port = means["auc_same_port"].dropna()
    if len(same_port):
        yield f"Against normal rows on the attack's own port, AUC is {span(same_port, '.3f')}."


def _chance(results: Results) -> Iterator[str]:
    draws, features = results.settings.draws, results.features(results.lead)
    empty = round(results.by_chance(results.lead)["empty"] * draws)
    firm = (results.rates(results.lead)["rate"][features] >= 0.8).sum()
    yield (
        f"With shuffled labels the same search found nothing in {empty} of {draws} tries. On new "
        f"undersamples, {firm} of the {len(features)} come back at least four times in five."
    )


def _paper_by_chance(results: Results) -> Iterator[str]:
    if "paper" in results.settings.methods:
        name = results.loosest("paper")
        yield (
            f"The paper's method lists {count(len(results.features(name)), 'feature')} here, and"
            f" {results.by_chance(name)['mean_length']:.0f} on average with shuffled labels: its"
            " tables below are no finding."
        )


def _sharing(results: Results) -> Iterator[str]:
    groups = results.tidy["families"].groupby("family")["dataset"]
    settings = results.settings
    strictest = ListName(settings.lead_vote, settings.fst_a[0], settings.ds_a[-1])
    if len(groups) > 1 and not results.features(strictest):
        yield (
            f"The rankers agree on no feature for {strictest.ds_a} datasets at once. They fall into"
            f" {len(groups)} families, whose own lists are under Attack families."
        )


def _features(results: Results) -> Table:
    rates, passed = results.rates(results.lead), results.beat_chance(results.settings.ds_a[0])
    header = ["Feature", "Meaning", "Beats chance for", "Chosen again", "Chosen by chance"]
    controls = {"same_port": "Chosen on the same port", "placebo": "Chosen by the placebo"}
    controls = controls if results.has("placebo") else {}
    rows = []
    for feature in results.features(results.lead):
        supporters = set(passed["dataset"][passed["feature"] == feature])
        support = ", ".join(dataset for dataset in results.datasets if dataset in supporters)
        if len(supporters) == len(results.datasets) > 3:
            support = f"all {len(supporters)}"
        marks = [
            "yes" if len(results.rows("controls", control=c, feature=feature)) else "no"
            for c in controls
        ]
        rows.append(
            [feature, results.meaning(feature), support, *map(percent, rates.loc[feature]), *marks]
        )
    note = (
        f"Again: over {results.settings.draws} new undersamples. By chance: with their labels"
        " shuffled. A feature that seldom comes back usually has a near copy that takes its place."
    )
    return Table(
        "shortlist", "The features", [*header, *controls.values()], rows, note
    ).without_empty_columns()


def _detection(results: Results, name: ListName) -> Table:
    everything, rows = results.means(ListName("all")), []
    for dataset, own in results.means(name).iterrows():
        beside = None if name.method == "all" else everything["auc"][dataset]
        recalls = percent(own["recall_1pct"]), percent(own["recall_01pct"])
        rows.append(
            [dataset, *recalls, own["auc"], beside, own["auc_same_port"], own["auc_same_file"]]
        )
    header = ["Dataset", "Caught at 1% false alarms", "At 0.1%", "AUC", "AUC, all features"]
    return Table(
        "detection",
        f"Detection with {'' if name.method == 'all' else 'the '}{results.title(name)}",
        [*header, "AUC, same port", "AUC, same file"],
        rows,
        f"One {results.settings.lead_classifier} model per dataset,"
        f" {results.settings.lead_protocol} cross-validation. AUC is the chance that an attack row"
        " scores above a normal one.",
    ).without_empty_columns()


def _held_out_table(results: Results) -> Table:
    rows = [
        [
            results.title(ListName("all") if row.method == "all" else results.lead),
            *(row.dataset, row.attack_rows, percent(row.recall), percent(row.false_alarms, 1)),
            *(row.auc, percent(row.recall_1pct), percent(row.recall_01pct)),
        ]
        for row in (
            results.tidy["held_out"]
            .sort_values("method", ascending=False, kind="stable")
            .itertuples()
        )
    ]
    header = ["List", "Dataset", "Attack rows", "Caught", "False alarms", "AUC"]
    return Table(
        "held_out",
        "Detection on the test files",
        [*header, "Caught at 1% false alarms", "At 0.1%"],
        rows,
        "Caught and false alarms: with the threshold frozen at 1% false alarms on the training "
        "files. The last two columns reset it on the test files' own normal rows.",
        keys=2,
    )
