"""Write the few cautions that no check of the scorecard covers."""

from collections.abc import Iterator

from featpop.io.names import label_key
from featpop.phrases import names
from featpop.studies.popularity.report.results import PAPER_ATTACK_ROWS, PopularityResults

FEW_ROWS = 30
"""An attack with fewer distinct rows than this gets a caution that its results are rough."""


def cautions(results: PopularityResults) -> Iterator[str]:
    """Yield each caution that applies to this run, the most important ones first."""
    counts = results.table("duplicates").set_index("dataset").loc[results.datasets]
    few = counts["distinct"][counts["distinct"] < FEW_ROWS]
    if len(few):
        listed = names(f"{name} ({rows})" for name, rows in few.items())
        yield f"The results are rough for attacks with under {FEW_ROWS} distinct rows: {listed}."
    if results.settings.lead_protocol == "paper" and results.features(results.lead_list):
        yield "The features were chosen on the rows that test them. Add the protocol `nested`."
    yield from _data_set_cautions(results)


def _data_set_cautions(results: PopularityResults) -> Iterator[str]:
    """Yield the published doubts about the CIC data sets' web attacks, if the run has them."""
    data = results.config["data"]
    if not data["format"].startswith("cic-") or results.synthetic:
        return
    labels = {
        label_key(label)
        for dataset_labels in results.config["datasets"].values()
        for label in dataset_labels
    }
    has_2018_web_attacks = bool(labels & set(map(label_key, PAPER_ATTACK_ROWS)))
    if has_2018_web_attacks or any(label.startswith("web attack") for label in labels):
        yield (
            "Web attacks live in the application layer, which flow statistics cannot see. Zuech et"
            " al. suspect that detectors learn how the data was collected (J Big Data 9:119, 2022)."
        )
    if has_2018_web_attacks:
        yield (
            "When Liu, Engelen et al. relabelled CSE-CIC-IDS2018, only 283 of its 928 web-attack "
            "flows remained attacks (IEEE CNS 2022). This count comes from the results that "
            "they published with their code."
        )
