"""How well the saved detector does at its own threshold, in cross-validation and on test files."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd

from featpop.data.splitting.groups import are_known
from featpop.data.splitting.samples import Sample, draw_at_most, fill_missing
from featpop.data.splitting.splits import Split, Splits, batch_slice
from featpop.data.store.datasets import Dataset, Datasets
from featpop.data.store.protocols import by_test_files
from featpop.detection.detector import Detector
from featpop.evaluation.crossval import Candidate, Trial, cross_validate
from featpop.seeds import seeded_generator
from featpop.selection import ListName
from featpop.selection.pools import ALL, Scope
from featpop.studies.popularity.detector.deployment import false_alerts, names_given
from featpop.studies.popularity.detector.training import DetectorSettings, DetectorTrainer
from featpop.studies.popularity.lists import lists_in

TRAININGS = 10
"""How many seeds are tried on the test files, where recall varies by seed. The first is saved."""
DRIFT_ROWS = 200_000


def cross_validated(
    datasets: Datasets,
    splits: Splits,
    lists: pd.DataFrame,
    lead: ListName,
    settings: DetectorSettings,
    batch: int = 0,
    batches: int = 1,
) -> dict[str, pd.DataFrame]:
    """On the first repeat. Under `nested`, each fold has the list of its training rows.

    The folds are shared out among `batches` jobs, of which this is number `batch`.
    """
    first = splits.where(repeat=0)
    recipe, store = DetectorTrainer(datasets, settings), datasets.store
    fitted: dict[Split, Detector] = {}

    def candidates(split: Split) -> list[Candidate]:
        def fit(sample: Sample, seed: int) -> Any:
            if isinstance(found := recipe.fit(sample, seed), Detector) and datasets.normal:
                fitted[split] = recipe.with_names(found, sample, seed)
            return found

        scope = Scope.of(split) if split.tags["protocol"] == "nested" else ALL
        features, fits = (
            lists_in(lists, scope).get(lead, ()),
            {"detector": fit, "rule": recipe.fit_rule},
        )
        return [Candidate({"table": name}, own, features) for name, own in fits.items()]

    scores = _tested(
        recipe, datasets.within(), first[batch_slice(len(first), batch, batches)], candidates
    )
    scores, named, periods = scores.drop(columns=["protocol", "repeat"]), [], []
    for split, detector in fitted.items():
        facts = {"split": split.tags["split"], "fold": split.tags["fold"]}
        named += [facts | row for row in names_given(recipe, detector, split)]
        if facts["split"] == "time" and are_known(store.hosts):
            normal = next(iter(datasets.within().values())).normal_rows
            periods.append(facts | false_alerts(store, detector, normal[split.tests(normal)]))
    return {name: own.drop(columns="table") for name, own in scores.groupby("table")} | {
        "names": pd.DataFrame(
            named, columns=["split", "fold", "dataset", "flagged", "named_right"]
        ),
        "false_alerts": pd.DataFrame(
            periods, columns=["fold", "flows", "seconds", "flagged", "alerts"]
        ),
    }


def held_out(
    datasets: Datasets,
    lists: pd.DataFrame,
    lead: ListName,
    settings: DetectorSettings,
    others: Sequence[str] = (),
) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame]:
    """The saved detector's figures on the test files, those of every training, and the drift.

    Detectors are trained alike on all features, and on the lists that `others` names.
    """
    recipe, store, listed = (
        DetectorTrainer(datasets, settings),
        datasets.store,
        lists_in(lists).get(lead, ()),
    )
    compared = {"all": None, lead.method: listed}
    compared |= {name: lists_in(lists).get(ListName(name), ()) for name in others}
    candidates = [
        Candidate({"method": name}, recipe.fit, features) for name, features in compared.items()
    ]
    candidates.append(Candidate({"method": "rule"}, recipe.fit_rule, listed))
    split = by_test_files(store)
    splits = [replace(split, tags={"repeat": repeat}) for repeat in range(TRAININGS)]
    every = _tested(recipe, datasets.within(test_files=True), splits, lambda _: candidates)
    every = every[["method", *every.columns.drop("method")]]

    far = {}
    if detector := recipe.detector(listed):
        rows = np.arange(store.training_rows, len(store))
        rows = np.sort(draw_at_most(rows, DRIFT_ROWS, seeded_generator(settings.seed, "drift")))
        values = fill_missing(store.take(rows)[:, store.columns(listed)], detector.fill)
        far = detector.far(detector.reference.count(values))
    drift = pd.DataFrame({"feature": pd.Series(list(far), dtype=str), "share": list(far.values())})
    return every.query("repeat == 0").drop(columns="repeat"), every, drift


def _tested(
    recipe: DetectorTrainer,
    tests: Mapping[str, Dataset],
    splits: Sequence[Split],
    candidates: Callable[[Split], Sequence[Candidate]],
) -> pd.DataFrame:
    """Without a normal class no one detector can serve, so each dataset gets its own."""
    within = recipe.datasets.within()

    @lru_cache(maxsize=1)
    def drawn(names: tuple[str, ...], split: Split) -> tuple[Sample, int]:
        return recipe.draw([within[name] for name in names], split)

    def training(name: str, split: Split) -> tuple[Sample, int]:
        return drawn(tuple(within) if recipe.datasets.normal else (name,), split)

    def measure(trial: Trial) -> dict[str, Any]:
        assert trial.counts
        curve = trial.counts.tally.curve()
        rates, sizes = (
            curve.confusion().rates(),
            {"attack_rows": curve.attacks, "normal_rows": curve.normals},
        )
        return sizes | {"recall": rates["recall"], "false_alarms": rates["fpr"]} | curve.metrics()

    return cross_validate(tests, splits, candidates, training, measure)
