"""Leave one network out: the adapted detector in each setting, and the controls beside it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np
import pandas as pd
from sklearn.ensemble import IsolationForest

from featpop.arrays import FeatureValues, Mask, Scorer
from featpop.data.ingest.layout import ReadSettings
from featpop.data.splitting.samples import Sample, fill_missing, medians
from featpop.data.splitting.splits import Split
from featpop.detection.adaptation import known_attacks as known
from featpop.detection.adaptation.training import Traffic, adapted, calibration_rows
from featpop.detection.detector import Threshold
from featpop.evaluation.crossval import Candidate, Trial, cross_validate
from featpop.learners.catalog import LEARNERS
from featpop.seeds import learner_seed, seeded_generator
from featpop.studies.transfer.networks import Network
from featpop.studies.transfer.repeat import Repeat
from featpop.studies.transfer.settings import Transfer

HIDDEN = 0.01
"""The share of the local normal rows that the control `hidden_attacks` replaces by attacks."""

Flagger = Callable[[FeatureValues], Mask]


@dataclass(frozen=True, eq=False)
class Training:
    """What a detector may learn from. Each public method is one way to make a detector of it."""

    repeat: Repeat
    normal: Traffic
    labelled: FeatureValues
    read_settings: ReadSettings
    false_alarms: float
    seed: int

    def adapted(self) -> Flagger:
        return self._adapted(self.repeat.elsewhere.attacks)

    def labels_alone(self) -> Flagger:
        return self._adapted(self.repeat.elsewhere.attacks[:0])

    def random_reference(self) -> Flagger:
        """Adapted with made-up attacks, each of whose cells is drawn from local normal values."""
        rng, rows = seeded_generator(self.seed, "reference"), len(self.repeat.elsewhere.attacks)
        columns = [rng.choice(np.unique(column), rows) for column in self._normal_parts[0].T]
        return self._adapted(np.column_stack(columns))

    def hidden_attacks(self) -> Flagger:
        count, values = round(HIDDEN * len(self.normal.values)), self.normal.values.copy()
        hidden = self.repeat.first(-(-count // len(self.repeat.labelled)))
        hidden = seeded_generator(self.seed, "hidden").permutation(hidden)[:count]
        values[: len(hidden)] = self.repeat.network.sample.values[hidden]
        return replace(self, normal=replace(self.normal, values=values)).adapted()

    def pooled_lightgbm(self) -> Flagger:
        """LightGBM on the other networks' rows; with local labels, on the local rows too."""
        elsewhere, learned = self.repeat.elsewhere, self._normal_parts[0]
        if self.normal is elsewhere.normal:
            normal = [learned]
        else:
            normal = [elsewhere.normal.values] + [learned] * bool(len(self.labelled))
        values = np.vstack([*normal, elsewhere.attacks, self.labelled])
        sample = Sample.of(values, np.arange(len(values)) >= sum(map(len, normal)))
        return self._with_threshold(LEARNERS["lightgbm"].fit(sample, self.seed))

    def isolation_forest(self) -> Flagger:
        learned, fill = self._normal_parts[0], medians(self._normal_parts[0])
        forest = IsolationForest(random_state=self.seed).fit(
            np.arcsinh(fill_missing(learned, fill))
        )
        return self._with_threshold(
            lambda own: -forest.score_samples(np.arcsinh(fill_missing(own, fill)))
        )

    @cached_property
    def _normal_parts(self) -> tuple[FeatureValues, FeatureValues]:
        """The normal rows to learn from, and those to set the threshold on, as in `adapted`."""
        spare, _ = calibration_rows(self.normal, self.false_alarms, seeded_generator(self.seed))
        return self.normal.values[~spare], self.normal.values[spare]

    def _with_threshold(self, scorer: Scorer) -> Flagger:
        threshold = Threshold.at(self.false_alarms, scorer(self._normal_parts[1]), "")
        return lambda values: scorer(values) > threshold.value

    def _adapted(self, elsewhere: FeatureValues) -> Flagger:
        preparation, sides = self.repeat.network.preparation, (elsewhere, self.labelled)
        rng = seeded_generator(self.seed)
        detector = adapted(
            self.read_settings, preparation, self.normal, *sides, self.false_alarms, rng
        )

        def flagged(values: FeatureValues) -> Mask:
            values = values.copy()
            # As in `featpop detect`, all categories that training never saw share one code.
            for at, feature in enumerate(preparation.features):
                if feature.categories is not None:
                    seen = np.concatenate([own[:, at] for own in (self.normal.values, *sides)])
                    values[~np.isin(values[:, at], seen), at] = len(feature.categories)
            return detector(values) > detector.threshold.value

        return flagged


CONTROLS: dict[str, list[Callable[[Training], Flagger]]] = {
    "frozen": [Training.pooled_lightgbm],
    "local_normal": [
        Training.pooled_lightgbm,
        Training.isolation_forest,
        Training.random_reference,
        Training.hidden_attacks,
    ],
    "few_labels": [Training.pooled_lightgbm, Training.labels_alone],
    "own_labels": [Training.labels_alone],
}


def evaluate(
    left_out: Network,
    others: Sequence[Network],
    shortlist: pd.DataFrame,
    setting: str,
    read_settings: ReadSettings,
    settings: Transfer,
    seed: int,
) -> pd.DataFrame:
    """Test one setting on the left-out network, without which `shortlist` was chosen.

    Every setting draws the same rows.
    """
    counts = {"few_labels": sorted(settings.labels), "own_labels": [known.ROWS]}.get(setting, [0])
    sample = replace(left_out.sample, rows=np.arange(len(left_out.labels)))
    rngs = [seeded_generator(seed, "transfer", left_out.name, at) for at in range(settings.repeats)]
    repeats = [Repeat.draw(left_out, others, settings, rng) for rng in rngs]
    seeds = list(map(learner_seed, rngs))

    def training(_: str, split: Split) -> tuple[Sample, int]:
        at, labels = split.tags["repeat"], split.tags["labels"]
        return sample[np.concatenate([repeats[at].normal, repeats[at].first(labels)])], seeds[at]

    def fit(way: Callable[[Training], Flagger], whole: Repeat, local: Sample, seed: int) -> Flagger:
        repeat = whole.only(local.features.tolist())
        normal = repeat.network.traffic(local.rows[~local.attack])
        normal = repeat.elsewhere.normal if setting == "frozen" else normal
        labelled = local.values[local.attack]
        return way(Training(repeat, normal, labelled, read_settings, settings.false_alarms, seed))

    def candidates(split: Split) -> list[Candidate]:
        ways = [(way, "all") for way in (Training.adapted, *CONTROLS[setting])]
        ways += [(Training.adapted, "shortlist")] * bool(len(shortlist))
        return [
            Candidate(
                {"method": way.__name__, "setting": setting, "features": name},
                partial(fit, way, repeats[split.tags["repeat"]]),
                None if name == "all" else shortlist["feature"].tolist(),
            )
            for way, name in ways
        ]

    splits = [own.split(n, repeat=at) for at, own in enumerate(repeats) for n in counts]
    measure = partial(_scores, repeats)
    scores = cross_validate({left_out.name: sample}, splits, candidates, training, measure)
    first = ["method", "network", "setting", "features", "labels", "repeat"]
    scores = scores.rename(columns={"dataset": "network"})
    return scores[[*first, *scores.columns.drop(first)]]


def _scores(repeats: Sequence[Repeat], trial: Trial) -> pd.DataFrame:
    """A row for each attack. `recall_new` leaves out the copies of labelled training rows."""
    assert trial.test
    repeat, scores = repeats[trial.tags["repeat"]], []
    flags = pd.Series(trial.model(trial.test.values), trial.test.rows)
    hashes = repeat.network.sample.hashes
    for attack, rows in repeat.tested.items():
        new = rows[~np.isin(hashes[rows], hashes[repeat.first(trial.tags["labels"])])]
        scores.append(
            {
                "attack": attack,
                "recall": flags[rows].mean(),
                "false_alarms": flags[repeat.tested_normal].mean(),
                "rows": len(rows),
                "recall_new": flags[new].mean(),
                "new_rows": len(new),
                "split": repeat.splits[attack],
            }
        )
    return pd.DataFrame(scores)
