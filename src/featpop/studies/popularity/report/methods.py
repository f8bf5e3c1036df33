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
    """Yield the sentences on the data and its attacks."""
    config = results.config
    data = "synthetic data" if results.synthetic else "data"
    format_title = FORMAT_TITLES.get(config["data"]["format"])
    in_format = f" in the format of {format_title}" if format_title else ""
    yield (
        f"We analysed {data}{in_format} with featpop {__version__}, using the random seed"
        f" {config['seed']}. The data had {count(len(results.store.features), 'feature')}."
    )
    sizes = results.table("data/datasets")
    attacks = [f"{row.dataset} ({row.attack_rows:,} rows)" for row in sizes.itertuples()]
    yield f"We studied {count(len(attacks), 'attack')}: {names(attacks, 15)}."
    if config["data"]["normal"]:
        yield f"Each attack was compared with the {sizes['normal_rows'].max():,} normal rows."
    else:
        yield "Each attack was compared with all other rows."


def _selection_sentences(results: PopularityResults) -> Iterator[str]:
    """Yield the sentences on how the lists of features were selected."""
    settings = results.settings
    yield (
        f"Following the feature popularity framework [@zuech2022], each ranker listed its top"
        f" {settings.top_n[0]} features for each attack. The rankers were"
        f" {describe_components(settings.rankers)}. We then took a vote, which kept a feature if at"
        f" least {_join_with_or(settings.fst_a)} of the rankers listed it for at least"
        f" {_join_with_or(settings.ds_a)} of the attacks."
    )
    if further_top_n := settings.top_n[1:]:
        lengths = names(further_top_n, NAME_ALL)
        yield f"We repeated the vote with each ranker's top {lengths} features."
        if results.has("sweep_auc"):
            yield "Those lists were tested with a small LightGBM model in one cross-validation."
    if settings.lead_method != "paper":
        yield (
            "For featpop's own lists, a permutation test screened out the features that told an"
            " attack from the other rows no better than chance, at a family-wise error rate of"
            f" {ALPHA:.0%} [@westfall1993]. It used"
            f" {shuffles(len(results.datasets))} shuffles of the rows' labels."
        )
        if grouped := [level for level in _screen_levels(results) if level != "rows"]:
            yield (
                f"Where an attack had enough {' or '.join(grouped)}, a feature also had to pass a"
                " test that allowed for the dependence among their rows."
            )
    if "calibrated" in settings.methods:
        yield (
            "In a calibrated version of the vote, the rankers scored binned values of the features"
            " that passed this screen. They ordered the features by how far each score exceeded its"
            f" mean over {RANKER_SHUFFLES} shuffles of the labels."
        )
    if "shortlist" in settings.methods:
        yield (
            "From the features that passed the screen, we selected a shortlist of at most"
            f" {settings.shortlist_size} by {shortlist_procedure([settings.shortlist_size])}."
        )
    if settings.baselines:
        rows = "all attacks together" if results.config["data"]["normal"] else "each attack"
        yield (
            f"For comparison, each baseline selected up to"
            f" {count(settings.shortlist_size, 'feature')} for {rows}. The baselines were"
            f" {describe_components(settings.baselines)}."
        )
    yield from category_sentences([*settings.rankers, *settings.baselines])
    if settings.lists:
        yield f"We also tested these fixed lists of features: {names(settings.lists, NAME_ALL)}."


def _evaluation_sentences(results: PopularityResults) -> Iterator[str]:
    """Yield the sentences on how the lists were tested and compared."""
    settings = results.settings
    evaluation = results.config["evaluation"]
    yield (
        f"The classifiers were {describe_components(settings.classifiers)}. All other"
        " parameters had the defaults of their libraries or of featpop. Each classifier was tested"
        " by stratified"
        f" {evaluation['folds']}-fold cross-validation with"
        f" {count(evaluation['repeats'], 'repeat')}."
    )
    yield balancing_sentence(evaluation)
    if "nested" in settings.protocols:
        yield (
            "Under the nested protocol, features were selected on each fold's training rows alone,"
            " and identical rows were kept in the same fold when testing on random rows."
        )
        kinds = results.table("evaluation", protocol="nested")["split"].unique()
        if further_splits := [results.split_words(kind) for kind in kinds if kind != "rows"]:
            yield (
                f"We also tested on {names(further_splits)}. For each attack, we report the test"
                " that gave the lowest recall."
            )
    if "paper" in settings.protocols:
        yield (
            "Under the original paper's protocol, features were selected on all rows,"
            " including the test rows."
        )
    yield (
        "Recall at 1% false alarms was read off each test fold's ROC curve, and averaged over the"
        " folds. Precision, F1, MCC and the counts of flagged rows used a threshold that was fixed"
        f" before the test. It was set for {100 * settings.false_alarms:g}% false alarms on normal"
        " rows that were kept out of the model's training, or to 0.5 if there were too few such"
        " rows. A test row was flagged if it scored above the threshold. Where the threshold"
        " equalled the highest score of the attack's training rows, test rows with exactly that"
        " score were flagged too, since the model would otherwise have detected nothing."
    )
    yield (
        "We compared the AUC of lists by the two-sided corrected resampled t-test with Holm's"
        " correction [@nadeau2003, @holm1979], taking the ratio of test rows to training rows as"
        f" 1/{evaluation['folds'] - 1}."
    )
    if (results.table("evaluation")["split"] != "rows").any():
        groups = results.group_words[1]
        yield (
            "Related rows are not independent, so we used all folds but limited the t-test's sample"
            f" size. On {results.split_words('groups')}, the limit was the attack's number of"
            f" {groups}. On later traffic, it was the attack's number of episodes. An attack with a"
            " single episode had no limit, so its result describes only that episode. Where the"
            " limit was below the number of folds, it replaced that number in the ratio above."
        )
    yield (
        "Confidence intervals for differences in AUC were limited to the range from -1 to 1. We"
        " measured each list's stability [@nogueira2018] by repeating the selection on"
        f" {count(settings.draws, 'new undersample')}."
    )
    if n_test_file_rows := len(results.store) - results.store.training_rows:
        yield (
            f"Another {n_test_file_rows:,} rows were used only for testing, and never for selection"
            " or training."
        )


def _screen_levels(results: PopularityResults) -> list[str]:
    """Return words for the units among which the screen shuffled labels, such as `rows`."""
    levels = [level for cell in results.table("screen")["levels"] for level in cell.split(", ")]
    words = {"groups": results.group_words[1]}
    return [words.get(level, level) for level in dict.fromkeys(levels)]


def _join_with_or(numbers: Iterable[int]) -> str:
    return names(numbers, NAME_ALL).replace(" and ", " or ")
