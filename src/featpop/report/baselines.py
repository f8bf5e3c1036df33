"""Say how each built-in baseline is run, from the defaults of its function and the config."""

from collections.abc import Iterable
from inspect import Parameter, signature
from typing import Any

from featpop.components import Component
from featpop.learners.catalog import LEARNERS
from featpop.learners.estimators import MAX_CATEGORIES
from featpop.selection import BASELINES
from featpop.selection.rankers import classic
from featpop.selection.rankers.categories import MIN_CATEGORY_ROWS


def baseline_details(baseline: Component) -> list[str]:
    """Return a phrase on how the baseline is run, and then its other parameters as `key=value`."""
    settings = _defaults(baseline.source) | dict(baseline.params)
    settings.pop("size", None)  # The study sets the size, unless the config's parameters do.
    if "size" in baseline.params:
        settings["size"] = baseline.params["size"]
    procedure = _take_procedure(baseline.source, settings)
    return [procedure, *(f"{key}={value}" for key, value in settings.items())]


def category_sentences(rankers: Iterable[str]) -> list[str]:
    """Return a sentence on rare categories if any of these rankers merges them, or else none."""
    sources = [Component.of(ranker).source for ranker in rankers]
    functions = [getattr(classic, source) for source in sources if source in BASELINES]
    if not any("categorical" in signature(function).parameters for function in functions):
        return []
    sentence = (
        "Before a selector encoded or counted a feature's categories, those with under"
        f" {MIN_CATEGORY_ROWS} rows or beyond the {MAX_CATEGORIES} commonest were merged."
    )
    return [sentence]


def _defaults(baseline: str) -> dict[str, Any]:
    """Return the parameters that a baseline runs with if the config sets none."""
    parameters = signature(getattr(classic, baseline)).parameters.values()
    defaults = {
        parameter.name: parameter.default
        for parameter in parameters
        if parameter.default is not Parameter.empty
    }
    if baseline == "forward":
        defaults |= LEARNERS["lightgbm"].quick
        del defaults["importance_type"]  # Forward selection uses no importances.
    return defaults


def _take_procedure(baseline: str, settings: dict[str, Any]) -> str:
    """Describe a baseline's procedure, and remove from `settings` those that the phrase states."""
    match baseline:
        case "anova_f":
            return "scoring a categorical feature by its best one-hot indicator"
        case "mutual_info":
            return "estimated from nearest neighbours for numbers and from counts for categories"
        case "lasso":
            return "by order of entry into the path, on standardised numbers and one-hot categories"
        case "rfe":
            step = settings.pop("step")
            dropped = f"{100 * step:g}% of all" if step < 1 else step
            return f"by the gain of LightGBM, dropping {dropped} features in each step"
        case "mrmr":
            return f"by mrmr-selection, with {settings.pop('cat_encoding')} encoding of categories"
        case "shap":
            return f"the mean absolute value for LightGBM on up to {classic.MAX_SHAP_ROWS:,} rows"
        case "boruta":
            # BorutaPy counts its rounds from 1, and stops before it reaches `max_iter`.
            return (
                f"up to {settings.pop('max_iter') - 1} rounds of a random forest with"
                f" {settings.pop('n_estimators')} trees of depth {classic.BORUTA_DEPTH},"
                " keeping only confirmed features"
            )
        case "forward":
            return f"by the AUC of LightGBM in {settings.pop('folds')} stratified inner folds"
    raise KeyError(baseline)
