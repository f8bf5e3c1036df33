"""The rankers that fit no model."""

import numpy as np
from numpy.typing import NDArray

from featpop.data.splitting.samples import Sample, fill_missing
from featpop.selection.rankers import information


def info_gain(sample: Sample) -> NDArray[np.float64]:
    return information.by_value(information.info_gain, fill_missing(sample.values), sample.attack)


def gain_ratio(sample: Sample) -> NDArray[np.float64]:
    return information.by_value(information.gain_ratio, fill_missing(sample.values), sample.attack)


def chi2(sample: Sample) -> NDArray[np.float64]:
    """scikit-learn's `chi2`: each class's sum of the raw values, against its expected share.

    A column with negative values is shifted to start at zero. Category codes are arbitrary, so text
    gets the chi-squared of its contingency table.
    """
    values = fill_missing(sample.values).astype(np.float64)
    values -= np.minimum(values.min(axis=0), 0)
    total, share = values.sum(axis=0), sample.attack.mean()
    variance = np.where(np.ptp(values, axis=0) > 0, total * share * (1 - share), np.nan)
    scores: NDArray[np.float64] = (
        values[sample.attack].sum(axis=0) - total * share
    ) ** 2 / variance
    scores[sample.text] = information.by_value(
        information.chi2, fill_missing(sample.values)[:, sample.text], sample.attack
    )
    return scores
