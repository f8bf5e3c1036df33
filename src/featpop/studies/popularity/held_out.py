"""Score the frozen list and models on `data.test_files`."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from featpop.data.datasets import Dataset
from featpop.data.store import Store
from featpop.evaluation.scorer import Scorer
from featpop.evaluation.tally import curve_of
from featpop.learners.fitting import fit
from featpop.seeds import learner_seed
from featpop.selection.sampler import Sampler
from featpop.selection.scopes import ALL, fold_scope
from featpop.studies.popularity.lists import ListName, lists_in

FALSE_ALARMS = 0.01


def held_out(
    store: Store,
    tests: Sequence[Dataset],
    samplers: Sequence[Sampler],
    lists: pd.DataFrame,
    name: ListName,
    classifier: str,
) -> pd.DataFrame:
    """A model per dataset. One fold stays out of its training, to set the alarm threshold on."""
    scope, table = fold_scope(0, 0), []
    for test, sampler in zip(tests, samplers, strict=True):
        rng = sampler.rng("held out", scope)
        train, seed = sampler.visible(scope).balanced(rng, sampler.max_rows), learner_seed(rng)
        spare = sampler.pool[sampler.hidden(scope) & ~sampler.pool.attack]
        rows = store.rows(test.attack | test.normal)
        attack = test.attack[store.stratum[rows]]
        for method, features in (
            ("all", store.features),
            (name.method, lists_in(lists, ALL).get(name, ())),
        ):
            columns = store.columns(features)
            values, text = train.values[:, columns], train.text[columns]
            scorer = Scorer(fit(classifier, values, train.attack, seed, text=text), columns)
            threshold = np.quantile(
                scorer.score_rows(spare.values), 1 - FALSE_ALARMS, method="higher"
            )
            pieces = np.array_split(rows, 1 + len(rows) // 100_000)
            scores = np.concatenate([scorer.score_rows(store.take(piece)) for piece in pieces])
            alarms = pd.Series(scores > threshold)
            table.append(
                {"method": method, "dataset": test.name}
                | {"attack_rows": attack.sum(), "normal_rows": (~attack).sum()}
                | {"recall": alarms[attack].mean(), "false_alarms": alarms[~attack].mean()}
                | curve_of(scores, attack).metrics()
            )
    return pd.DataFrame(table)
