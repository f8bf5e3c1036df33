"""The phrases that the methods paragraphs of several studies share."""

from collections.abc import Iterable, Mapping
from typing import Any

from featpop.components import Component
from featpop.learners.balancing import SMOTE_NEIGHBOURS
from featpop.learners.catalog import LEARNERS, learner_of
from featpop.phrases import names
from featpop.report.baselines import baseline_details
from featpop.report.titles import proper_name
from featpop.selection import BASELINES
from featpop.selection.shortlist import MAX_SEARCHED_SIZE, SEARCH_CANDIDATES

COMPONENT_TITLES = {
    "shortlist": "featpop's shortlist",
    "paper": "the feature popularity vote [@zuech2022]",
    "random_forest": "random forest [@breiman2001]",
    "xgboost": "XGBoost [@chen2016]",
    "catboost": "CatBoost [@prokhorenkova2018]",
    "lightgbm": "LightGBM [@ke2017]",
    "mutual_info": "mutual information [@ross2014]",
    "lasso": "the lasso [@tibshirani1996]",
    "rfe": "recursive feature elimination [@guyon2002]",
    "mrmr": "mRMR [@ding2005]",
    "shap": "SHAP [@lundberg2017]",
    "boruta": "Boruta [@kursa2010]",
    "forward": "scikit-learn's forward selection [@pedregosa2011]",
}
NAME_ALL = 99
"""A limit for `names` that is high enough to leave no setting out of a sentence."""


def describe_components(components: Iterable[str], published: bool = True) -> str:
    """Return a phrase that lists these rankers or classifiers, each with how it was run.

    `published` says whether the built-in learners had the parameters of the popularity paper.
    """
    phrases = [_describe_component(Component.of(name), published) for name in components]
    return names(phrases, NAME_ALL)


def _describe_component(component: Component, published: bool) -> str:
    """Return a component's name, followed by the parameters that the paper or the config sets.

    A baseline's procedure precedes its parameters. If the config gave the component a name of its
    own, its source comes first.
    """
    if component.source in BASELINES:
        details = baseline_details(component)
    else:
        is_published = published and component.source in LEARNERS
        params = learner_of(component).published if is_published else component.params
        details = [f"{key}={value}" for key, value in params.items()]
    if component.source == component:
        title = COMPONENT_TITLES.get(component, proper_name(component).replace("_", " "))
    else:
        title = component
        details.insert(0, component.source)
    return f"{title} ({', '.join(details)})" if details else title


def shortlist_procedure(sizes: Iterable[int]) -> str:
    """Return a phrase on how shortlists of these sizes are found among the screened features."""
    procedure = "backward elimination on the gain of small LightGBM [@ke2017] models"
    if min(sizes) > MAX_SEARCHED_SIZE:
        return procedure
    return (
        f"{procedure}, and for up to {MAX_SEARCHED_SIZE} features by a forward search among the"
        f" last {SEARCH_CANDIDATES} survivors, on held-out halves of the training rows"
    )


def balancing_sentence(evaluation: Mapping[str, Any]) -> str:
    """Return a sentence on how the classes were balanced, given the config's `evaluation`."""
    balancing = evaluation.get("balancing", "undersample")  # Earlier releases lack the key.
    if balancing == "undersample":
        return (
            "The training rows were undersampled to 1:1, with at most"
            f" {evaluation['max_rows']:,} of each class. The test rows were not undersampled."
        )
    treatment = {
        "none": "without any balancing of the classes",
        "weights": "with weights that gave both classes the same total",
        "smote": (
            f"after SMOTE [@chawla2002] with up to {SMOTE_NEIGHBOURS} neighbours had raised the"
            " smaller class to 1:1, in its nominal variants where features were categorical"
        ),
    }[balancing]
    return (
        "Classifiers were trained on all training rows outside a calibration set of normal rows,"
        f" {treatment}. Features were selected on undersamples, and test rows were never balanced."
    )
