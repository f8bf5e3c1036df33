"""The detector that the study saves: LightGBM on its leading list, for all its attacks at once."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from featpop.data.datasets import Dataset
from featpop.data.sample import at_most, filled
from featpop.data.store import Store
from featpop.detection.detector import Detector, Threshold
from featpop.detection.drift import Reference
from featpop.detection.engines import Boosted, forest_of
from featpop.detection.inputs import Inputs
from featpop.learners.fitting import fit
from featpop.seeds import generator, learner_seed

SPARE_ROWS = 200_000
"""The most normal rows that set the threshold."""


def divide(
    store: Store, datasets: Sequence[Dataset], max_rows: int, rng: np.random.Generator
) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Training rows, at most 1:1, and spare normal rows, none of which has a twin among them."""
    normal = rng.permutation(at_most(store.rows(datasets[0].normal), 3 * SPARE_ROWS, rng))
    distinct = rng.permutation(np.unique(store.twins[normal]))
    hidden = distinct[: max(1, len(distinct) // 3)]
    attack = np.unique(
        np.concatenate([at_most(store.rows(d.attack), max_rows, rng) for d in datasets])
    )
    attack, spare = (
        attack[~np.isin(store.twins[attack], hidden)],
        np.isin(store.twins[normal], hidden),
    )
    return np.sort(np.append(attack, normal[~spare][: len(attack)])), np.sort(normal[spare])


def train(
    store: Store,
    datasets: Sequence[Dataset],
    features: Sequence[str],
    *,
    data: Mapping[str, Any],
    false_alarms: float,
    max_rows: int,
    seed: int,
) -> Detector | str:
    """The detector, or why there is none."""
    if not data["normal"]:
        return "its study had no normal class."
    if not features:
        return "its study's list of features is empty. The report says why."
    rng, columns = generator(seed, "detector"), store.columns(features)
    rows, spare = divide(store, datasets, max_rows, rng)
    values, strata = store.take(rows)[:, columns], store.stratum[rows]
    model = fit("lightgbm", values, ~datasets[0].normal[strata], learner_seed(rng))
    if model.estimator is None:
        return "its training rows are all alike."
    engine = Boosted(forest_of(model))
    scores = engine(filled(store.take(spare)[:, columns], model.fill))
    return Detector(
        Inputs.of(store, features, data),
        model.fill,
        engine,
        Threshold.at(false_alarms, scores, "normal rows kept out of training"),
        Reference.of(
            filled(values, model.fill), store.strata["label"].cat.codes.to_numpy()[strata]
        ),
    )
