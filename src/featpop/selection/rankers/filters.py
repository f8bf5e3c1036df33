"""The paper's three rankers that fit no model. Each fills missing cells with the median first."""

import numpy as np
from numpy.typing import NDArray

from featpop.data.splitting.samples import Sample, fill_missing
from featpop.selection.rankers import information


def info_gain(sample: Sample) -> NDArray[np.float64]:
    """Return each feature's information gain in bits, with every distinct value as a category."""
    values = fill_missing(sample.values)
    return information.score_as_categories(information.info_gain, values, sample.attack)


def gain_ratio(sample: Sample) -> NDArray[np.float64]:
    """Return each feature's gain ratio, with every distinct value as a category."""
    values = fill_missing(sample.values)
    return information.score_as_categories(information.gain_ratio, values, sample.attack)


def chi2(sample: Sample) -> NDArray[np.float64]:
    """Return each feature's chi-squared statistic, as scikit-learn's `chi2` computes it.

    That compares each class's sum of the raw values with its expected share of the total. A column
    with negative values is first shifted to start at zero, and a constant one gets NaN. Category
    codes are arbitrary, so a column of categories gets the chi-squared of its contingency table.
    """
    filled = fill_missing(sample.values)
    shifted = filled.astype(np.float64)
    shifted -= np.minimum(shifted.min(axis=0), 0)
    attack_share = sample.attack.mean()
    observed = shifted[sample.attack].sum(axis=0)
    expected = shifted.sum(axis=0) * attack_share
    variance = np.where(np.ptp(shifted, axis=0) > 0, expected * (1 - attack_share), np.nan)
    scores: NDArray[np.float64] = (observed - expected) ** 2 / variance
    scores[sample.text] = information.score_as_categories(
        information.chi2, filled[:, sample.text], sample.attack
    )
    return scores
