"""Tell all classes of a network apart at once, with one model for each class against the rest."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from featpop.arrays import FeatureValues
from featpop.components import Component
from featpop.data.splitting.samples import NORMAL, Sample, draw_at_most
from featpop.data.splitting.splits import Split
from featpop.data.store.datasets import Datasets
from featpop.evaluation.crossval import Trial
from featpop.evaluation.scoring import ColumnScorer
from featpop.learners.catalog import learner_of
from featpop.seeds import learner_seed, seeded_generator
from featpop.selection.pools import POOL_FACTOR

ClassNumbers = NDArray[np.intp]


class MultiClassTrainer:
    """Draws the rows of a multi-class cross-validation, fits its models, and counts their errors.

    It works on a random sample of up to `POOL_FACTOR * max_rows` rows of each class. Each test row
    counts for as many rows as it stands for, so precision reflects the classes' true sizes. A row
    that belongs to two attacks counts for the first.
    """

    def __init__(
        self, datasets: Datasets, classifier: Component, seed: int, max_rows: int, balancing: str
    ) -> None:
        attacks = datasets.within()
        normal_rows = next(iter(attacks.values())).normal_rows
        rows_by_class = [normal_rows, *(attack.attack_rows for attack in attacks.values())]
        rng = seeded_generator(seed, "classes")
        drawn = [draw_at_most(rows, POOL_FACTOR * max_rows, rng) for rows in rows_by_class]
        sizes = np.array(list(map(len, drawn)))
        rows, first_positions = np.unique(np.concatenate(drawn), return_index=True)

        self.class_names = np.array([NORMAL, *attacks])
        self._classes = np.repeat(np.arange(len(drawn)), sizes)[first_positions]
        self._weights = np.array(list(map(len, rows_by_class))) / sizes
        self.sample = datasets.store.sample(rows, self._classes > 0)
        self._classifier = Component.of(classifier)
        self._learner = learner_of(classifier).balanced_by(balancing)
        self._undersamples = balancing == "undersample"
        self._max_rows = max_rows
        self._seed = seed

    def draw(self, _dataset: str, split: Split) -> tuple[Sample, int]:
        """Return a split's training rows, and the seed for its models.

        With undersampling, the classes share twice `max_rows` equally. A rare class keeps all rows.
        """
        rng = seeded_generator(self._seed, "classes", *split.purpose)
        training = self.sample[split.trains(self.sample.rows)]
        if self._undersamples:
            classes = self._classes_of(training)
            rows_per_class = 2 * self._max_rows / len(self.class_names)
            positions = [
                draw_at_most(np.flatnonzero(classes == number), rows_per_class, rng)
                for number in np.unique(classes)
            ]
            training = training[np.sort(np.concatenate(positions))]
        return training, learner_seed(rng)

    def fit(self, sample: Sample, seed: int) -> Callable[[FeatureValues], ClassNumbers]:
        """Return a function that gives each row the class whose own model scores it highest."""
        classes = self._classes_of(sample)
        present = np.unique(classes)
        # With two classes, the second model would only mirror the first.
        modelled = present[1:] if len(present) == 2 else present
        with self._classifier.explaining_failures():
            models = [
                self._learner.fit(replace(sample, attack=classes == number), seed)
                for number in modelled
            ]
        scorers = [ColumnScorer(model, np.arange(len(sample.features))) for model in models]

        def predict(values: FeatureValues) -> ClassNumbers:
            if not any(model.has_learned for model in models):
                return np.zeros(len(values), np.intp)
            columns = np.ascontiguousarray(values.T, np.float32)
            scores = [scorer(columns) for scorer in scorers]
            if len(present) == 2:
                scores.insert(0, 1 - scores[0])
            return present[np.argmax(scores, axis=0)]

        return predict

    def count_predictions(self, trial: Trial) -> pd.DataFrame:
        """Return a row for each true and predicted class that occur together, with its `rows`."""
        assert trial.test
        true_classes = self._classes_of(trial.test)
        predictions = pd.DataFrame(
            {
                "true_class": self.class_names[true_classes],
                "predicted_class": self.class_names[trial.model(trial.test.values)],
                "rows": self._weights[true_classes],
            }
        )
        return predictions.groupby(["true_class", "predicted_class"], as_index=False).sum()

    def _classes_of(self, sample: Sample) -> ClassNumbers:
        return self._classes[np.searchsorted(self.sample.rows, sample.rows)]


def f1_by_class(confusion: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
    """Return the F1 of each class that has test rows, for each combination of the `keys`.

    >>> confusion = pd.DataFrame(
    ...     {"fold": 0, "true_class": [*"aab"], "predicted_class": [*"abb"], "rows": [3, 1, 1]}
    ... )
    >>> f1_by_class(confusion, ["fold"])["f1"].round(2).tolist()
    [0.86, 0.67]
    """

    def rows_by(table: pd.DataFrame, class_column: str) -> pd.Series:
        totals = table.groupby([*keys, class_column])["rows"].sum()
        return totals.rename_axis([*keys, "class"])

    is_correct = confusion["true_class"] == confusion["predicted_class"]
    true = rows_by(confusion, "true_class")
    predicted = rows_by(confusion, "predicted_class").reindex(true.index, fill_value=0)
    correct = rows_by(confusion[is_correct], "true_class").reindex(true.index, fill_value=0)
    return (2 * correct / (true + predicted)).reset_index(name="f1")
