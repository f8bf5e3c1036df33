"""The detector, which holds all that is needed to give a new row its verdict."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from featpop.arrays import FeatureValues, Scorer, Scores
from featpop.data.ingest.layout import ReadSettings
from featpop.data.ingest.preparation import Preparation
from featpop.data.splitting.samples import NORMAL, fill_missing
from featpop.detection.drift import Reference
from featpop.detection.engines import AttackClassifier
from featpop.detection.rules.rule import Rule
from featpop.evaluation.thresholds import Threshold


@dataclass(frozen=True, eq=False)
class Detector:
    """A trained model, with its threshold and all that is needed to read new traffic.

    Call a detector to score rows, or use `judge` to get their attack types too.
    `featpop.detection.file_format` saves and loads it, and relies on the order of its fields.

    Parameters
    ----------
    read_settings : ReadSettings
        How the training files were read. New files are read in the same format.
    preparation : Preparation
        The detector's features, and how their cells become values.
    fill : ndarray of shape (n_features,)
        The value that replaces a missing cell of each feature.
    engine : callable
        The model. It takes a matrix of rows x features without missing cells, and returns a score
        from 0 to 1 for each row.
    threshold : Threshold
        The score above which a row is flagged.
    reference : Reference
        The distribution of the training rows, for measuring drift and explaining alarms.
    classifier : AttackClassifier, optional
        The model that names the attack type of a flagged row.
    averages_unseen : bool, default=True
        Whether a row with a category that training never saw gets the mean score over the
        training rows' categories. Otherwise the engine gets the code for an unseen category, which
        trees treat like the last known category.
    rule : Rule, optional
        A few readable conditions that can judge rows in place of the engine.
    header : sequence of str, default=()
        The column names of the first training file. The rule's SQL uses them, and so does a pipe
        that has no header.
    false_alerts : str, default=""
        A sentence on how many alerts were raised on held-out normal traffic, if that was measured.
    needs_adapting : bool, default=False
        Whether the threshold was set on other networks, so that it must not be used as it is.

    Examples
    --------
    >>> from featpop.data.ingest.preparation import Feature
    >>> training_rows = np.arange(100.0)[:, None]
    >>> detector = Detector(
    ...     read_settings=ReadSettings(format="table"),
    ...     preparation=Preparation([Feature("bytes")]),
    ...     fill=np.array([50.0]),
    ...     engine=lambda values: values[:, 0] / 1000,
    ...     threshold=Threshold(0.5, "a fixed value"),
    ...     reference=Reference.of(training_rows, ["ok"] * 100, training_rows),
    ... )
    >>> scores, types = detector.judge(np.array([[20.0], [np.nan], [900.0]]))
    >>> scores.tolist(), types.tolist()
    ([0.02, 0.05, 0.9], ['normal', 'normal', ''])
    """

    read_settings: ReadSettings
    preparation: Preparation
    fill: FeatureValues
    engine: Scorer
    threshold: Threshold
    reference: Reference
    classifier: AttackClassifier | None = None
    averages_unseen: bool = True
    rule: Rule | None = None
    header: Sequence[str] = ()
    false_alerts: str = ""
    needs_adapting: bool = False

    def __call__(self, values: FeatureValues) -> Scores:
        """Return the score of each row.

        Parameters
        ----------
        values : ndarray of shape (n_rows, n_features)
            The rows, as `preparation` transforms them. A missing number is NaN.

        Returns
        -------
        ndarray of shape (n_rows,)
            Scores from 0 to 1. A higher score looks more like an attack.
        """
        values = fill_missing(values, self.fill)
        scores = self.engine(values)
        is_unseen = self.preparation.unseen(values)
        has_unseen = is_unseen.any(axis=1)
        if self.averages_unseen and has_unseen.any():
            # The deciles of a feature's codes hold each category about as often as training did.
            scores_by_decile = [
                self.engine(np.where(is_unseen[has_unseen], decile_codes, values[has_unseen]))
                for decile_codes in self.reference.edges.T
            ]
            scores[has_unseen] = np.mean(scores_by_decile, axis=0)
        return scores

    def far(self, counts: NDArray[np.int64]) -> dict[str, float]:
        """Return the features in which some new rows have drifted from the training rows.

        Parameters
        ----------
        counts : ndarray of shape (n_features, n_bins)
            The histograms of the new rows, as `Reference.count` returns them.

        Returns
        -------
        dict of str to float
            By the name of each drifted feature, the share of rows that would have to move to
            another bin to match training. The largest share comes first.
        """
        names = self.preparation.names
        shares = self.reference.drifted_columns(counts)
        return {names[column]: share for column, share in shares.items()}

    def judge(self, values: FeatureValues) -> tuple[Scores, NDArray[np.object_]]:
        """Score some rows, and name the attack type of those that are flagged.

        Parameters
        ----------
        values : ndarray of shape (n_rows, n_features)
            The rows, as `preparation` transforms them. A missing number is NaN.

        Returns
        -------
        scores : ndarray of shape (n_rows,)
            The score of each row.
        types : ndarray of shape (n_rows,)
            The text `normal` for a row that is not flagged. For a flagged row it is the attack
            type, or the empty text if the detector has no `classifier`.
        """
        scores = self(values)
        flagged = scores > self.threshold.value
        types = np.empty(len(values), object)
        types.fill(NORMAL)  # `np.full` would copy the text for each row.
        if self.classifier:
            types[flagged] = self.classifier(fill_missing(values[flagged], self.fill))
        else:
            types[flagged] = ""
        return scores, types
