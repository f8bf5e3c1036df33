"""What a reader should know before acting on the answer, the weightiest first."""

from collections.abc import Iterator

from featpop.io.names import label_key
from featpop.phrases import names, span
from featpop.studies.popularity.report.results import CLAIMED, PopularityResults

FEW_ROWS = 30
WEAK = 0.7
"""Below this AUC an attack is hardly detected, so there is nothing to explain."""


def explained_by(results: PopularityResults, peers: str) -> list[str]:
    """The datasets whose AUC - 0.5 falls by over half against normal rows of their port or file."""
    means = results.means(results.lead)
    lost = (means["auc"] >= WEAK) & (means[f"auc_{peers}"] - 0.5 < (means["auc"] - 0.5) / 2)
    return list(means.index[lost])


def cautions(results: PopularityResults) -> Iterator[str]:
    if results.features(results.lead) or len(results.beat_chance(ds_a=1)):
        yield from _shortcuts(results)
    if results.features(results.lead):
        yield from _transfer(results)
    yield from _rows(results)
    yield from _sources(results)


def _shortcuts(results: PopularityResults) -> Iterator[str]:
    means = results.means(results.lead)
    counts = results.table("duplicates").set_index("dataset")
    for peers, what in (("same_port", "port"), ("same_file", "file")):
        if explained := explained_by(results, peers):
            yield (
                f"The {what} explains most of the detection of {results.which(explained)}: AUC is"
                f" {span(means['auc'][explained], '.2f')}, but against normal rows of the same"
                f" {what} only {span(means[f'auc_{peers}'][explained], '.2f')}."
            )
        if alone := list(counts.index[counts[peers].eq(0).fillna(False)]):
            yield (
                f"No normal row shares a {what} with {results.which(alone)}, so the {what} may be"
                " what is detected."
            )
    if results.has("giveaways"):
        found = results.table("giveaways").sort_values("accuracy", ascending=False, kind="stable")
        yield (
            f"One feature alone nearly gives the label of {results.which(found['dataset'])}: "
            f"{names(found['feature'].unique(), 4)}. If that is an identifier or a trace of the "
            "labelling, list it under data.drop."
        )
    if results.has("placebo") and (listed := results.features(results.lead)):
        also = set(results.table("controls", control="placebo")["feature"]) & set(listed)
        auc = results.table("placebo")["auc"]
        if also or auc.max() >= WEAK:
            yield (
                "Harmless rows on the attacks' ports, passed off as attacks, reach AUC"
                f" {span(auc, '.2f')} and pick {len(also)} of the {len(listed)} features too. That"
                " much tells the service, not the attack."
            )


def _transfer(results: PopularityResults) -> Iterator[str]:
    weak = results.means(results.lead).query(f"auc < {WEAK}")
    if len(weak):
        yield f"The list hardly detects {names(weak.index)}: AUC {span(weak['auc'], '.2f')}."
    if results.has("unseen"):
        recall = results.table("unseen", method="shortlist").pivot_table(
            "recall_1pct", "dataset", "seen"
        )
        lost = recall[recall[True] - recall[False] > 0.2]
        if len(lost):
            worst = (lost[True] - lost[False]).sort_values(ascending=False, kind="stable").index
            falls = (f"from {lost[True][d]:.0%} to {lost[False][d]:.0%} for {d}" for d in worst)
            yield (
                "Do not count on it for new attacks. Left out of training, LightGBM's recall falls"
                f" {names(falls, 2)}."
            )
    if results.settings.lead_protocol == "paper":
        yield "The features were chosen on the rows that test them. Add the protocol `nested`."


def _rows(results: PopularityResults) -> Iterator[str]:
    counts = results.table("duplicates").set_index("dataset").loc[results.datasets]
    few = counts[counts["distinct"] < FEW_ROWS]
    if len(few):
        listed = names(f"{name} ({rows})" for name, rows in few["distinct"].items())
        yield f"Under {FEW_ROWS} distinct rows make the figures rough for {listed}."
    for share, what in (
        (counts["other_label"], "Some rows are identical to a row with another label"),
        (counts["rows"] - counts["distinct"], "Many rows are repeats"),
    ):
        many = share[share >= 0.1 * counts["rows"]]
        if len(many):
            yield (
                f"{what}:"
                f" {names((f'{n:,} of {counts.rows[d]:,} in {d}' for d, n in many.items()), 3)}."
            )
    strata = results.store.strata
    if attempted := strata["rows"][strata["also_normal"] & results.normal_strata].sum():
        yield (
            f"{attempted:,} rows whose label ends in Attempted count as normal, as the corrected"
            " releases advise."
        )
    cap = results.config["evaluation"]["max_rows"]
    sizes = results.table("data/datasets").set_index("dataset").min(axis=1)
    if capped := list(sizes.index[sizes > cap]):
        yield (
            f"Ranking and training drew {cap:,} rows of each class for {results.which(capped)};"
            " testing used all."
        )


def _sources(results: PopularityResults) -> Iterator[str]:
    data = results.config["data"]
    if not data["format"].startswith("cic-") or results.synthetic:
        return
    labels = {label_key(label) for own in results.config["datasets"].values() for label in own}
    of_2018 = bool(labels & set(map(label_key, CLAIMED)))
    if of_2018 or any(label.startswith("web attack") for label in labels):
        yield (
            "Web attacks live in the application layer, which flow statistics cannot see. Zuech et"
            " al. suspect that detectors learn how the data was collected (J Big Data 9:119, 2022)."
        )
    if of_2018:
        yield (
            "When Liu, Engelen et al. relabelled CSE-CIC-IDS2018, only 283 of its 928 web-attack "
            "flows remained attacks (IEEE CNS 2022; counted in their saved outputs)."
        )
