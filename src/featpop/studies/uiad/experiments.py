"""One run of the study: every model is settled on the training rows, and then tested once."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from featpop.data.sample import Sample
from featpop.data.store import Store
from featpop.detection.detector import Detector
from featpop.detection.drift import Reference
from featpop.detection.engines import Values
from featpop.detection.inputs import Inputs
from featpop.evaluation.confusion import CUT
from featpop.evaluation.trials import baseline, counted, tested, timed, verdicts
from featpop.learners.fitting import fit_default
from featpop.seeds import generator, learner_seed
from featpop.studies.uiad.stages import Design, folds_by_kind, rehearse
from featpop.studies.uiad.traffic import Traffic

Scores = Callable[[Values], NDArray[np.float64]]


def baselines(traffic: Traffic, *, model: str, runs: int, seed: int) -> Iterator[pd.DataFrame]:
    (train, _), (test, rows) = traffic.part("train"), traffic.part("test")
    train, test = train.only(traffic.features), test.only(traffic.features)
    for run in range(runs):
        yield baseline(model, train, test, rows, _seed(seed, run)).assign(model=model, run=run)


def experiment(
    store: Store,
    traffic: Traffic,
    selected: Sequence[str],
    *,
    data: Mapping[str, Any],
    false_alarms: float,
    run: int,
    seed: int,
) -> tuple[Detector, pd.DataFrame, pd.DataFrame]:
    """The detector, the counts of verdicts, and how each set of features did in rehearsal."""
    (train, training), (test, testing) = traffic.part("train"), traffic.part("test")
    kinds, own_seed = training["category"], _seed(seed, run)
    folds = folds_by_kind(train, kinds, generator(seed, "uiad", "folds", run))
    designs = {
        name: Design(features, traffic.size, false_alarms, own_seed)
        for name, features in (("selected", selected), ("all", traffic.features))
    }
    rehearsed = {
        name: rehearse(design.train, design.columns(train), kinds, folds, false_alarms)
        for name, design in designs.items()
    }
    best = max(rehearsed, key=lambda name: rehearsed[name][1])
    design, threshold, counts = designs[best], rehearsed[best][0], []

    def trial(
        model: str, fit: Callable[[Sample], Scores], columns: Callable[[Sample], Sample], cut: float
    ) -> Scores:
        engine, fitting = timed(fit, columns(train))
        scores, scoring = tested(engine, columns(test).values)
        counts.append(
            counted(testing, verdicts(scores > cut), fitting, scoring).assign(model=model)
        )
        return engine

    def first_stage(sample: Sample) -> Scores:
        profile = design.first_stage(sample)[0]
        return lambda values: profile.fields(np.asarray(values, np.float64))[:, 0]

    def forest(sample: Sample) -> Scores:
        return fit_default("random_forest", sample, own_seed).predict

    def features(sample: Sample) -> Sample:
        return sample.only(traffic.features)

    trial("statistical", first_stage, design.columns, CUT)
    engine = trial("uiad", design.train, design.columns, threshold.value)
    trial("uiad_as_published", designs["selected"].train, designs["selected"].columns, CUT)
    alike = rehearse(forest, features(train), kinds, folds, false_alarms)[0]
    trial("random_forest_same_threshold", forest, features, alike.value)

    used = design.columns(train)
    inputs = Inputs.of(store, used.features.tolist(), data)
    if traffic.sender:
        columns, categories = (
            [*inputs.columns, traffic.sender],
            [*inputs.categories, traffic.senders],
        )
        inputs = replace(inputs, columns=columns, categories=categories)
    fill = np.array(traffic.fill)[np.isin(train.features, used.features)]
    choices = pd.DataFrame(
        {"features": name, "n_features": len(designs[name].features), "threshold": own.value}
        | {"held_out_detection": detection, "chosen": name == best}
        for name, (own, detection) in rehearsed.items()
    )
    return (
        Detector(inputs, fill, engine, threshold, Reference.of(used.values, kinds)),
        pd.concat(counts).assign(run=run),
        choices.assign(run=run),
    )


def _seed(seed: int, run: int) -> int:
    return learner_seed(generator(seed, "uiad", "models", run))
