"""Build the study's tidy results from its data sets and the scores of base learning."""

from collections.abc import Sequence

import pandas as pd

from featpop.data.splitting.samples import Sample
from featpop.data.store.store import Store
from featpop.studies.algorithm_selection.assessment import (
    compare_with_average,
    recall_efficiency,
    recall_on_target,
    summarise_splits,
)
from featpop.studies.algorithm_selection.meta_features import compute_meta_features
from featpop.studies.algorithm_selection.recommendation import recommend_for_all
from featpop.studies.algorithm_selection.settings import TARGET
from featpop.studies.algorithm_selection.taxonomy import Taxonomy


def gather_results(
    store: Store,
    samples: Sequence[Sample],
    scores: pd.DataFrame,
    roles: Sequence[tuple[str, str]],
    taxonomy: Taxonomy,
    task: str,
    resources: Sequence[str],
) -> dict[str, pd.DataFrame]:
    """Recommend algorithms for every data set, assess that advice, and return the tables by name.

    `roles` holds the name and the role of each of the `samples`. The role is `repository` for a
    data set that the meta-learner learns from, `target` for the test files, and `new` for a table
    that only gets a recommendation. `scores` has a row for each data set, algorithm and split.
    """

    def is_suitable(algorithm: str, n_rows: float) -> bool:
        return not taxonomy.objection(algorithm, task, resources, n_rows)

    # A slice of the traffic has no scores if it has too few rows of one class.
    scored_names = set(scores["dataset"])
    meta_features = pd.DataFrame(
        {"dataset": name, "role": role} | compute_meta_features(sample)
        for (name, role), sample in zip(roles, samples, strict=True)
        if role == "new" or name in scored_names
    )
    # The target's sample may have been cut down to `max_rows`, so its full size is kept apart.
    n_target_rows = len(store) - store.training_rows
    is_target = meta_features["role"] == TARGET
    meta_features["all_rows"] = meta_features["rows"].mask(is_target, n_target_rows)

    observed = summarise_splits(scores)
    recommendations = recommend_for_all(taxonomy, is_suitable, meta_features, observed)
    efficiency = recall_efficiency(recommendations, observed)
    return {
        "splits": scores,
        "meta_features": meta_features,
        "observed": observed,
        "recommendations": recommendations,
        "efficiency": efficiency,
        "recall": recall_on_target(recommendations, observed),
        "comparison": compare_with_average(efficiency),
    }
