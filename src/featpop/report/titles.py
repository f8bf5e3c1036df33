"""The proper names by which tables, figures and sentences call classifiers and selectors."""

_PROPER_NAMES = {
    "anova_f": "ANOVA F",
    "boruta": "Boruta",
    "catboost": "CatBoost",
    "chi2": "chi-squared",
    "decision_tree": "decision tree",
    "forward": "forward selection",
    "gain_ratio": "gain ratio",
    "info_gain": "information gain",
    "knn": "k-nearest neighbours",
    "lightgbm": "LightGBM",
    "logistic_regression": "logistic regression",
    "mrmr": "mRMR",
    "mutual_info": "mutual information",
    "naive_bayes": "naive Bayes",
    "random_forest": "random forest",
    "rfe": "RFE",
    "shap": "SHAP",
    "xgboost": "XGBoost",
}


def proper_name(name: str) -> str:
    """Return what people call a built-in classifier or selector. Any other name is unchanged.

    >>> proper_name("lightgbm"), proper_name("my_ranker")
    ('LightGBM', 'my_ranker')
    """
    return _PROPER_NAMES.get(name, str(name))
