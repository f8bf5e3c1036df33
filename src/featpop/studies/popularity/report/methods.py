"""A paragraph for a paper's methods section, with this run's own settings."""

from collections.abc import Iterable, Iterator

from featpop import __version__
from featpop.components import Component
from featpop.learners.catalog import LEARNERS, learner_of
from featpop.phrases import count, names
from featpop.selection.chance.thresholds import ALPHA, shuffles
from featpop.selection.ranking import RANKER_SHUFFLES
from featpop.studies.popularity.report.results import PopularityResults

WORDS = {
    "chi2": "chi-squared",
    "info_gain": "information gain",
    "random_forest": "random forest [@breiman2001]",
    "xgboost": "XGBoost [@chen2016]",
    "catboost": "CatBoost [@prokhorenkova2018]",
    "lightgbm": "LightGBM [@ke2017]",
    "anova_f": "ANOVA F",
    "mutual_info": "mutual information [@ross2014]",
    "lasso": "the lasso [@tibshirani1996]",
    "rfe": "recursive feature elimination [@guyon2002]",
    "mrmr": "mRMR [@ding2005]",
    "shap": "SHAP [@lundberg2017]",
    "boruta": "Boruta [@kursa2010]",
}
FORMATS = {
    "cic-ids2017": "CIC-IDS2017 [@sharafaldin2018]",
    "cic-ids2018": "CSE-CIC-IDS2018 [@sharafaldin2018]",
    "nsl-kdd": "NSL-KDD [@tavallaee2009]",
    "unsw-nb15": "UNSW-NB15 [@moustafa2015]",
}


def methods(results: PopularityResults) -> str:
    return " ".join([*_data(results), *_selection(results), *_evaluation(results)])


def _data(results: PopularityResults) -> Iterator[str]:
    config, store, sizes = results.config, results.store, results.table("data/datasets")
    layout = FORMATS.get(config["data"]["format"])
    yield (
        f"We used featpop {__version__} with seed {config['seed']}, on"
        f" {'synthetic ' * results.synthetic}data with"
        f" {count(len(store.features), 'feature')}"
        + (f" in the format of {layout}." if layout else ".")
    )
    against = (
        f"the {sizes['normal_rows'].max():,} normal" if config["data"]["normal"] else "all other"
    )
    attacks = (f"{name} ({rows:,} rows)" for name, rows in sizes[["dataset", "attack_rows"]].values)
    yield f"A dataset sets one class against {against} rows: {names(attacks, 15)}."


def _selection(results: PopularityResults) -> Iterator[str]:
    settings = results.settings
    yield (
        f"Following the feature popularity framework [@zuech2022], each ranker listed its top"
        f" {settings.top_n[0]} features for each dataset. The rankers were"
        f" {_named(settings.rankers)}. A list holds the features on which at least"
        f" {_either(settings.fst_a)} of them agree, in at least {_either(settings.ds_a)} of the"
        " datasets."
    )
    if others := settings.top_n[1:]:
        auc = ", and tested by a small LightGBM on the first repeat" * results.has("sweep_auc")
        yield f"Votes were also taken on each ranker's top {names(others, 99)}{auc}."
    if settings.lead_method != "paper":
        levels = dict.fromkeys(", ".join(results.table("screen")["levels"]).split(", "))
        yield (
            f"A screen kept the features that beat {shuffles(len(results.datasets))} shuffles of"
            f" the labels among {names(levels)}, at a family-wise error rate of {ALPHA:.0%}"
            " [@westfall1993]."
        )
    if "calibrated" in settings.methods:
        yield (
            "In the calibrated vote, rankers ordered those by their excess over"
            f" {RANKER_SHUFFLES} shuffled scores, on binned values."
        )
    if "shortlist" in settings.methods:
        yield (
            f"The shortlist is at most {settings.shortlist_size} of them, found by backward"
            " elimination on the gain of small LightGBM [@ke2017] models."
        )
    if settings.baselines:
        rows = "all attacks together" if results.config["data"]["normal"] else "each dataset"
        yield f"The baselines selected up to as many, on {rows}: {_named(settings.baselines)}."
    if settings.lists:
        yield f"We also tested fixed lists: {names(settings.lists, 99)}."


def _evaluation(results: PopularityResults) -> Iterator[str]:
    settings, evaluation = results.settings, results.config["evaluation"]
    yield (
        f"The classifiers were {_named(settings.classifiers)}, otherwise with their libraries' or"
        f" featpop's defaults. Each was tested by stratified {evaluation['folds']}-fold"
        f" cross-validation with {count(evaluation['repeats'], 'repeat')}. Only training rows were"
        f" undersampled, to 1:1 and at most {evaluation['max_rows']:,} of each class."
    )
    if "nested" in settings.protocols:
        kinds = results.table("evaluation", protocol="nested")["split"].unique()
        others = [results.split_words(kind) for kind in kinds if kind != "rows"]
        yield (
            "Under the nested protocol, features were selected on each fold's training rows alone,"
            " and identical rows shared a fold."
        )
        if others:
            yield f"It also tested on {names(others)}, and we report each dataset's hardest split."
    if "paper" in settings.protocols:
        yield "Under the paper protocol, features were selected on all rows, the test rows too."
    yield (
        f"Thresholds were set for {100 * settings.false_alarms:g}% false alarms on normal training"
        " rows that the model had not seen, or at 0.5 where none were left; a tie with the best"
        " scored attacks was flagged whole. Lists were compared by the corrected"
        " resampled t-test with Holm's correction [@nadeau2003, @holm1979]. Their stability"
        f" [@nogueira2018] is over {settings.draws} undersamples."
    )
    if held_out := len(results.store) - results.store.training_rows:
        yield f"Another {held_out:,} rows were held out from all selection and training."


def _named(methods: Iterable[str]) -> str:
    """Each with the parameters that differ from its library's."""
    described = []
    for method in map(Component.of, methods):
        params = learner_of(method).published if method.source in LEARNERS else method.params
        about = [f"{key}={value}" for key, value in params.items()]
        about = [method.source] * (method.source != method) + about
        name = WORDS.get(method, method.replace("_", " ")) if method.source == method else method
        described.append(f"{name} ({', '.join(about)})" if about else name)
    return names(described, 99)


def _either(levels: Iterable[int]) -> str:
    return names(levels, 99).replace(" and ", " or ")
