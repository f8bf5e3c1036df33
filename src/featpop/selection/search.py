"""Choose a very short list by testing combinations of features on held-out training rows.

Elimination by importance keeps the features that a large model uses most. The best two features
on their own are often others, because they must cover every attack between them.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray

from featpop.arrays import Scores
from featpop.data.splitting.samples import Sample, draw_at_most
from featpop.data.splitting.splits import folds_of
from featpop.evaluation.crossval import Candidate, Trial, all_training_rows, cross_validate
from featpop.learners.catalog import LEARNERS

LEARNER = LEARNERS["lightgbm"].with_params(
    n_estimators=15, num_leaves=16, learning_rate=0.4, max_bin=63, min_child_samples=5, reg_lambda=1
)
"""The small LightGBM with which a combination of features is tested."""
CLASS_ROWS = 1500
"""The number of normal rows, and about the number of attack rows, on which it is tested."""
MIN_ATTACK_ROWS = 100
"""Each attack gets at least this many rows, however many attacks there are."""
FALSE_ALARM_FLOOR = 0.005
"""False-alarm rates far below this count alike, since the sample cannot tell them apart."""
LINEAR_WEIGHT = 5
"""The weight of an attack row's false-alarm rate in the loss, beside the rate's logarithm."""


def search(
    samples: Sequence[Sample], candidates: Sequence[str], size: int, rng: np.random.Generator
) -> list[str]:
    """Return the `size` candidates that together detect all attacks best, the most useful first.

    `samples` has the distinct rows of each dataset. Features are added one at a time, each time the
    one that lowers the loss most. Each earlier choice is then tried against the other candidates
    once more, since it was made without knowing the later ones. Ties go to the earlier candidate.

    >>> rng = np.random.default_rng(0)
    >>> attack = np.arange(400) < 200
    >>> values = rng.normal(size=(400, 3)) + np.outer(attack, [0, 1, 3])
    >>> search([Sample.of(values, attack, [*"abc"])], ["a", "b", "c"], 1, rng)
    ['c']
    """
    tests = [_Test.draw(group, rng) for group in _poolable_groups(samples)]

    @cache
    def loss(features: frozenset[str]) -> float:
        return sum(test.loss(features) for test in tests)

    chosen: list[str] = []
    while len(chosen) < min(size, len(candidates)):
        chosen.append(_best_addition(chosen, candidates, loss))
    for position in range(len(chosen) - 1):
        others = chosen[:position] + chosen[position + 1 :]
        chosen[position] = _best_addition(others, candidates, loss)
    return chosen


def _best_addition(
    chosen: Sequence[str], candidates: Sequence[str], loss: Callable[[frozenset[str]], float]
) -> str:
    """Return the candidate that gives the lowest loss together with the chosen features."""
    remaining = [name for name in candidates if name not in chosen]
    return min(remaining, key=lambda name: loss(frozenset([*chosen, name])))


def _poolable_groups(samples: Sequence[Sample]) -> list[Sequence[Sample]]:
    """Return all datasets as one group, which one model can learn, or else each on its own.

    They cannot be pooled if one dataset's attack rows are another's normal rows.
    """
    joined = Sample.joined(samples)
    if np.isin(joined.rows[joined.attack], joined.rows[~joined.attack]).any():
        return [[sample] for sample in samples]
    return [samples]


@dataclass(frozen=True, eq=False)
class _Test:
    """The rows of some attacks and of normal traffic, cut into two halves that test each other."""

    sample: Sample
    halves: NDArray[np.int8]

    @classmethod
    def draw(cls, samples: Sequence[Sample], rng: np.random.Generator) -> "_Test":
        """Draw equally many rows of each attack, so that a rare one counts as much as any other.

        The rows of a rare attack are repeated. Identical rows are in the same half.
        """
        n_rows = max(MIN_ATTACK_ROWS, CLASS_ROWS // len(samples))
        drawn = [
            sample[np.resize(rng.permutation(np.flatnonzero(sample.attack)), n_rows)]
            for sample in samples
        ]
        normal_rows = draw_at_most(np.flatnonzero(~samples[0].attack), CLASS_ROWS, rng)
        sample = Sample.joined([*drawn, samples[0][normal_rows]])
        _, distinct_row = np.unique(sample.hashes, return_inverse=True)
        halves = (rng.permutation(distinct_row.max() + 1) % 2)[distinct_row]
        numbered = Sample.of(sample.values, sample.attack, sample.features, sample.text)
        return cls(numbered, halves.astype(np.int8))

    def loss(self, features: frozenset[str]) -> float:
        """Return the mean loss of the attack rows, each scored by a model of the other half."""
        sample = self.sample.only(features)
        losses = []

        def measure(trial: Trial) -> dict[str, float]:
            assert trial.test
            scores = trial.model(trial.test.values)
            losses.append(_losses(scores[trial.test.attack], scores[~trial.test.attack]))
            return {}

        splits = folds_of(sample.rows, self.halves)
        training = all_training_rows(sample, seed=0)
        cross_validate({"": sample}, splits, [Candidate({}, LEARNER.fit)], training, measure)
        return float(np.concatenate(losses).mean())


def _losses(attack_scores: Scores, normal_scores: Scores) -> Scores:
    """Return each attack row's loss, from the false-alarm rate at which it would be flagged.

    The logarithm of that rate rewards recall at few false alarms. The rate itself, whose mean is
    1 - AUC, keeps the search from giving up on the rows that are hard to detect.
    """
    ordered = np.sort(normal_scores)
    n_below = np.searchsorted(ordered, attack_scores, "left")
    n_not_above = np.searchsorted(ordered, attack_scores, "right")
    false_alarms = 1 - (n_below + n_not_above) / (2 * max(1, len(ordered)))
    return np.log(false_alarms + FALSE_ALARM_FLOOR) + LINEAR_WEIGHT * false_alarms
