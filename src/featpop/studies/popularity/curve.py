"""AUC against the number of features, along the shortlist's elimination and for random lists."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from featpop.evaluation.scorer import Scorer
from featpop.evaluation.tally import curve_of
from featpop.learners.fitting import fit
from featpop.progress import progress
from featpop.seeds import generator, learner_seed
from featpop.selection.sampler import Sampler
from featpop.selection.scopes import fold_scope
from featpop.selection.shortlist import LEARNER, eliminate

SIZES = (1, 2, 3, 4, 6, 8, 12, 16)
RANDOM_LISTS = 2
"""For each fold and size."""


def curve(
    samplers: Sequence[Sampler], candidates: pd.DataFrame, *, folds: int, threads: int = 1
) -> pd.DataFrame:
    """On the first repeat of the nested folds, and tested on the pools' rows, to keep it cheap."""
    features, rows = samplers[0].pool.features.tolist(), []
    for fold in progress("curve", range(folds)):
        scope = fold_scope(0, fold)
        own = candidates[candidates["scope"] == scope]
        order = [features.index(feature) for feature in own["feature"]]
        listed = np.sort(np.array(order[: own["listed"].sum()], np.intp))
        order[: len(listed)] = eliminate([s.distinct(scope) for s in samplers], listed, 1, threads)[
            0
        ]

        rng = generator(samplers[0].seed, "random lists", fold)
        lists = [("all", list(range(len(features))))]
        for size in (size for size in SIZES if size < len(features)):
            lists += [("shortlist", order[:size])] * (size <= len(order))
            lists += [
                ("random", rng.permutation(len(features))[:size].tolist())
                for _ in range(RANDOM_LISTS)
            ]

        for sampler in samplers:
            rng = sampler.rng("curve", scope)
            train = sampler.visible(scope).balanced(rng, sampler.max_rows)
            test, seed = sampler.pool[sampler.hidden(scope)], learner_seed(rng)
            for name, chosen in lists:
                columns = np.sort(chosen)
                model = fit(LEARNER, train.values[:, columns], train.attack, seed, threads)
                auc = curve_of(Scorer(model, columns).score_rows(test.values), test.attack).auc()
                rows.append((name, len(columns), sampler.dataset, fold, auc))
    return pd.DataFrame(rows, columns=["list", "n_features", "dataset", "fold", "auc"])
