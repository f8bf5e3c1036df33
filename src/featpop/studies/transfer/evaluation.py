"""Test the adapted detector and its controls on a network that was left out."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from featpop.data.ingest.layout import ReadSettings
from featpop.data.splitting.samples import Sample
from featpop.data.splitting.splits import Split
from featpop.detection.adaptation import known_attacks
from featpop.evaluation.crossval import Candidate, Trial, cross_validate
from featpop.seeds import learner_seed, seeded_generator
from featpop.studies.transfer.models import ADAPTED, CONTROLS, MODELS, Flagger, Trainer
from featpop.studies.transfer.networks import Network
from featpop.studies.transfer.repeat import Repeat
from featpop.studies.transfer.settings import Transfer

_KEY_COLUMNS = ["model", "network", "setting", "features", "labels", "repeat"]


def evaluate(
    left_out: Network,
    other_networks: Sequence[Network],
    shortlist: pd.DataFrame,
    setting: str,
    read_settings: ReadSettings,
    settings: Transfer,
    seed: int,
) -> pd.DataFrame:
    """Train and test the models of one setting, such as `few_labels`, on the left-out network.

    `shortlist` must have been chosen without that network. Every setting draws the same rows, so
    that their results can be compared.

    The result has a row for each model, list of features, number of labels, repeat and attack.
    """
    rngs = [seeded_generator(seed, "transfer", left_out.name, i) for i in range(settings.repeats)]
    repeats = [Repeat.draw(left_out, other_networks, settings, rng) for rng in rngs]
    repeat_seeds = [learner_seed(rng) for rng in rngs]
    sample = replace(left_out.sample, rows=np.arange(len(left_out.labels)))
    splits = [
        repeat.split(n_labels, repeat=i)
        for i, repeat in enumerate(repeats)
        for n_labels in _label_counts(setting, settings)
    ]

    def training_sample_and_seed(_network_name: str, split: Split) -> tuple[Sample, int]:
        i = split.tags["repeat"]
        return sample[repeats[i].training_rows(split.tags["labels"])], repeat_seeds[i]

    def fit(model: str, repeat: Repeat, local: Sample, seed: int) -> Flagger:
        repeat = repeat.only(local.features.tolist())
        if setting == "frozen":
            normal = repeat.foreign.normal
        else:
            normal = repeat.network.traffic(local.rows[~local.attack])
        labelled = local.values[local.attack]
        trainer = Trainer(repeat, normal, labelled, read_settings, settings.false_alarms, seed)
        return MODELS[model](trainer)

    def candidates(split: Split) -> list[Candidate]:
        repeat = repeats[split.tags["repeat"]]

        def candidate(model: str, list_name: str, features: list[str] | None = None) -> Candidate:
            tags = {"model": model, "setting": setting, "features": list_name}
            return Candidate(tags, partial(fit, model, repeat), features)

        compared = [candidate(model, "all") for model in (ADAPTED, *CONTROLS[setting])]
        if len(shortlist):
            compared.append(candidate(ADAPTED, "shortlist", shortlist["feature"].tolist()))
        return compared

    measure = partial(_rates_by_attack, repeats)
    scores = cross_validate(
        {left_out.name: sample}, splits, candidates, training_sample_and_seed, measure
    )
    scores = scores.rename(columns={"dataset": "network"})
    return scores[[*_KEY_COLUMNS, *scores.columns.drop(_KEY_COLUMNS)]]


def _label_counts(setting: str, settings: Transfer) -> list[int]:
    """Return the numbers of labelled rows of each local attack that a setting is tested with."""
    if setting == "few_labels":
        return sorted(settings.labels)
    if setting == "own_labels":
        return [known_attacks.ROWS]
    return [0]


def _rates_by_attack(repeats: Sequence[Repeat], trial: Trial) -> pd.DataFrame:
    """Return a trial's recall of each attack, beside its false-alarm rate.

    `recall_new` leaves out the test rows that are copies of a labelled training row.
    """
    assert trial.test
    repeat = repeats[trial.tags["repeat"]]
    is_flagged = pd.Series(trial.model(trial.test.values), index=trial.test.rows)
    false_alarms = is_flagged[repeat.test_normal].mean()
    hashes = repeat.network.sample.hashes
    labelled_hashes = hashes[repeat.labelled_rows(trial.tags["labels"])]
    rates = []
    for attack, rows in repeat.test_attacks.items():
        new_rows = rows[~np.isin(hashes[rows], labelled_hashes)]
        rates.append(
            {
                "attack": attack,
                "recall": is_flagged[rows].mean(),
                "false_alarms": false_alarms,
                "rows": len(rows),
                "recall_new": is_flagged[new_rows].mean(),
                "new_rows": len(new_rows),
                "split": repeat.split_kinds[attack],
            }
        )
    return pd.DataFrame(rates)
