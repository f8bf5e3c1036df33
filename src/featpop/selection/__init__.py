"""From labelled rows to lists of features."""

METHODS = ("paper", "calibrated", "shortlist")

RANKERS = {
    "chi2": "filter",
    "info_gain": "filter",
    "gain_ratio": "filter",
    "random_forest": "model",
    "xgboost": "model",
    "catboost": "model",
    "lightgbm": "model",
}
"""A filter is the function of that name in `filters`; a model is the learner of that name."""
