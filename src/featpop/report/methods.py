"""The phrases that the methods paragraphs of several studies share."""

from collections.abc import Iterable

from featpop.components import Component
from featpop.learners.catalog import LEARNERS, learner_of
from featpop.phrases import names

COMPONENT_TITLES = {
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
NAME_ALL = 99
"""A limit for `names` that is high enough to leave no setting out of a sentence."""


def describe_components(components: Iterable[str]) -> str:
    """Return a phrase that lists these rankers or classifiers, each with its parameters."""
    return names([_describe_component(Component.of(name)) for name in components], NAME_ALL)


def _describe_component(component: Component) -> str:
    """Return a component's name, followed by the parameters that the paper or the config sets.

    If the config gave the component a name of its own, its source precedes the parameters.
    """
    params = learner_of(component).published if component.source in LEARNERS else component.params
    details = [f"{key}={value}" for key, value in params.items()]
    if component.source == component:
        title = COMPONENT_TITLES.get(component, component.replace("_", " "))
    else:
        title = component
        details.insert(0, component.source)
    return f"{title} ({', '.join(details)})" if details else title
