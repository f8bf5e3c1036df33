"""Write a paragraph for the methods section of a paper, from this run's settings.

Citations are written as `[@key]`, which `featpop.report.citations` resolves.
"""

from collections.abc import Iterable, Iterator

from featpop import __version__
from featpop.phrases import count, names
from featpop.report.baselines import category_sentences
from featpop.report.methods import (
    NAME_ALL,
    balancing_sentence,
    describe_components,
    shortlist_procedure,
)
from featpop.selection.chance.thresholds import ALPHA, shuffles
from featpop.selection.ranking import RANKER_SHUFFLES
from featpop.studies.popularity.report.results import PopularityResults

FORMAT_TITLES = {
    "cic-ids2017": "CIC-IDS2017 [@sharafaldin2018]",
    "cic-ids2018": "CSE-CIC-IDS2018 [@sharafaldin2018]",
    "nsl-kdd": "NSL-KDD [@tavallaee2009]",
    "unsw-nb15": "UNSW-NB15 [@moustafa2015]",
}


def methods_paragraph(results: PopularityResults) -> str:
    """Return a paragraph that describes the run's data, feature selection and evaluation."""
    sentences = [
        *_data_sentences(results),
        *_selection_sentences(results),
        *_evaluation_sentences(results),
    ]
    return " ".join(sentences)


def _data_sentences(results: PopularityResults) -> Iterator[str]:
    config = results.config
    data = "synthetic data" if results.synthetic else "data"
    format_title = FORMAT_TITLES.get(config["data"]["format"])
    in_format = f" in the format of {format_title}" if format_title else ""
    yield (
        f"We used featpop {__version__} with seed {config['seed']}, on {data} with"
        f" {count(len(results.store.features), 'feature')}{in_format}."
    )
    sizes = results.table("data/datasets")
    against = "all other"
    if config["data"]["normal"]:
        against = f"the {sizes['normal_rows'].max():,} normal"
    attacks = [f"{row.dataset} ({row.attack_rows:,} rows)" for row in sizes.itertuples()]
    yield f"A dataset sets one class against {against} rows: {names(attacks, 15)}."


def _selection_sentences(results: PopularityResults) -> Iterator[str]:
    settings = results.settings
    yield (
        f"Following the feature popularity framework [@zuech2022], each ranker listed its top"
        f" {settings.top_n[0]} features for each dataset. The rankers were"
        f" {describe_components(settings.rankers)}. A list holds the features on which at least"
        f" {_join_with_or(settings.fst_a)} of them agree, in at least"
        f" {_join_with_or(settings.ds_a)} of the datasets."
    )
    if further_top_n := settings.top_n[1:]:
        tested = ""
        if results.has("sweep_auc"):
            tested = ", and tested by a small LightGBM on the first repeat"
        lengths = names(further_top_n, NAME_ALL)
        yield f"Votes were also taken on each ranker's top {lengths}{tested}."
    if settings.lead_method != "paper":
        yield (
            f"A screen kept the features that beat {shuffles(len(results.datasets))} shuffles of"
            f" the labels among {names(_screen_levels(results))}, at a family-wise error rate of"
            f" {ALPHA:.0%} [@westfall1993]."
        )
    if "calibrated" in settings.methods:
        yield (
            "In the calibrated vote, rankers ordered those by their excess over"
            f" {RANKER_SHUFFLES} shuffled scores, on binned values."
        )
    if "shortlist" in settings.methods:
        yield (
            f"The shortlist is at most {settings.shortlist_size} of them, found by"
            f" {shortlist_procedure([settings.shortlist_size])}."
        )
    if settings.baselines:
        rows = "all attacks together" if results.config["data"]["normal"] else "each dataset"
        baselines = describe_components(settings.baselines)
        yield f"The baselines selected up to as many, on {rows}: {baselines}."
    yield from category_sentences([*settings.rankers, *settings.baselines])
    if settings.lists:
        yield f"We also tested fixed lists: {names(settings.lists, NAME_ALL)}."


def _evaluation_sentences(results: PopularityResults) -> Iterator[str]:
    settings = results.settings
    evaluation = results.config["evaluation"]
    yield (
        f"The classifiers were {describe_components(settings.classifiers)}, otherwise with their"
        " libraries' or featpop's defaults. Each was tested by stratified"
        f" {evaluation['folds']}-fold cross-validation with"
        f" {count(evaluation['repeats'], 'repeat')}."
    )
    yield balancing_sentence(evaluation)
    if "nested" in settings.protocols:
        yield (
            "Under the nested protocol, features were selected on each fold's training rows alone,"
            " and identical rows shared a fold."
        )
        kinds = results.table("evaluation", protocol="nested")["split"].unique()
        if further_splits := [results.split_words(kind) for kind in kinds if kind != "rows"]:
            yield (
                f"It also tested on {names(further_splits)}, and we report each dataset's hardest"
                " split."
            )
    if "paper" in settings.protocols:
        yield "Under the paper protocol, features were selected on all rows, the test rows too."
    yield (
        f"Thresholds were set for {100 * settings.false_alarms:g}% false alarms on normal training"
        " rows that the model had not seen, or at 0.5 where none were left; a tie with the best"
        " scored attacks was flagged whole. Lists were compared by the corrected"
        " resampled t-test with Holm's correction [@nadeau2003, @holm1979], two-sided and with a"
        f" ratio of test to training rows of 1/{evaluation['folds'] - 1}."
    )
    if (results.table("evaluation")["split"] != "rows").any():
        yield (
            "On unseen groups, the number of folds in that test and in its ratio was capped at the"
            " attack's number of groups, and on later traffic at its number of episodes if it had"
            " several."
        )
    yield (
        "Intervals of differences in AUC were cut off at -1 and 1. The lists' stability"
        f" [@nogueira2018] is over {settings.draws} undersamples."
    )
    if n_test_file_rows := len(results.store) - results.store.training_rows:
        yield f"Another {n_test_file_rows:,} rows were held out from all selection and training."


def _screen_levels(results: PopularityResults) -> list[str]:
    """Return the units among which the screen shuffled any dataset's labels, such as `rows`."""
    levels = [level for cell in results.table("screen")["levels"] for level in cell.split(", ")]
    return list(dict.fromkeys(levels))


def _join_with_or(numbers: Iterable[int]) -> str:
    return names(numbers, NAME_ALL).replace(" and ", " or ")
