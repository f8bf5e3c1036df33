"""Step 2 of the paper: rank the algorithms for a data set, by each of three strategies."""

from collections.abc import Callable

import pandas as pd
from sklearn.svm import SVR

from featpop.studies.algorithm_selection.settings import SUBSETS
from featpop.studies.algorithm_selection.taxonomy import META_FEATURES, Taxonomy

STRATEGIES = {
    "rules": "the rules of thumb",
    "meta_learner": "the meta-learner",
    "best_on_average": "the fixed choice",
}
"""The ways to rank the algorithms, with the report's words for each."""

SuitabilityTest = Callable[[str, float], bool]
"""A function that says whether an algorithm may be recommended for a data set of so many rows."""


def source_of(dataset: str) -> str:
    """Return where a data set comes from. The nine slices of `data.files` share one source."""
    return "subsets" if dataset in SUBSETS else dataset


def recommend_for_all(
    taxonomy: Taxonomy,
    is_suitable: SuitabilityTest,
    meta_features: pd.DataFrame,
    observed: pd.DataFrame,
) -> pd.DataFrame:
    """Rank the algorithms for every data set, learning from the repository's other sources.

    `meta_features` has a row for each data set, with its `role` and its full size as `all_rows`.
    `observed` has the `observed_recall` of each algorithm on each data set that was trained on.

    The result has a row for each data set and algorithm, with the rank that each strategy gives.
    A data set is left out if the repository has no other source.
    """
    repository = meta_features[meta_features["role"] == "repository"].set_index("dataset")
    recall = observed.pivot_table("observed_recall", "dataset", "algorithm", sort=False)
    tables = []
    for _, data_set in meta_features.iterrows():
        name, role = data_set["dataset"], data_set["role"]
        hidden_source = source_of(name) if role == "repository" else None
        visible = [known for known in repository.index if source_of(known) != hidden_source]
        if visible:
            table = _recommend(taxonomy, is_suitable, repository, recall.loc[visible], data_set)
            tables.append(table.assign(dataset=name, role=role))
    return pd.concat(tables, ignore_index=True)


def _recommend(
    taxonomy: Taxonomy,
    is_suitable: SuitabilityTest,
    repository: pd.DataFrame,
    recall: pd.DataFrame,
    data_set: pd.Series,
) -> pd.DataFrame:
    """Return each strategy's rank of each algorithm that suits a data set, or of all if none does.

    `data_set` and the rows of `repository` hold meta-features. `recall` has a row for each data set
    to learn from, and a column for each algorithm.
    """
    n_rows = data_set["all_rows"]
    algorithms = [name for name in recall if is_suitable(name, n_rows)] or list(recall)
    # The rules of thumb go by the full size of a data set that `max_rows` has cut down.
    full_size = {"rows": n_rows, "rows_per_column": n_rows / data_set["columns"]}
    ranking, reason = taxonomy.rank(data_set.to_dict() | full_size, algorithms)
    predicted = _predict_recall(repository, recall[algorithms], data_set)
    table = pd.DataFrame(
        {
            "predicted_recall": predicted.clip(0, 1),
            "rules_rank": pd.Series(range(1, len(algorithms) + 1), index=ranking)[algorithms],
            "meta_learner_rank": _ranks(predicted),
            "best_on_average_rank": _ranks(recall[algorithms].mean()),
            "why": reason,
        }
    )
    return table.rename_axis("algorithm").reset_index()


def _predict_recall(
    repository: pd.DataFrame, recall: pd.DataFrame, data_set: pd.Series
) -> pd.Series:
    """Return the meta-learner's prediction of each algorithm's recall on a data set.

    The meta-learner is a support vector regression for each algorithm, from the meta-features of
    the data sets in `recall` to the recall that was observed on them.
    """
    names = list(META_FEATURES)
    X = repository.loc[recall.index, names].to_numpy(float)
    X_new = [data_set[names].to_numpy(float)]

    def fit_and_predict(y: pd.Series) -> float:
        return SVR(kernel="rbf", C=1, gamma="scale").fit(X, y).predict(X_new)[0]

    return recall.apply(fit_and_predict)


def _ranks(values: pd.Series) -> pd.Series:
    """Return each value's rank, with 1 for the highest. Ties go by the taxonomy's order."""
    return values.rank(method="first", ascending=False).astype(int)
