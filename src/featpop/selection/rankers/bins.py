"""Quantile bins, which take away the edge that large or many distinct values give a column."""

from dataclasses import replace

import numpy as np

from featpop.data.splitting.samples import Sample, fill_missing
from featpop.selection.rankers import information

BINS = 16
ROWS_PER_BIN = 8
"""Small samples get fewer bins: with a row or two in each, noise too tells the label."""


def binned(sample: Sample) -> Sample:
    """Equal values share a bin, and a column with no more values than bins keeps them apart.

    Text has no quantiles: its commonest values get a bin each, and the others share the last.
    """
    most = min(BINS, max(2, len(sample.attack) // ROWS_PER_BIN))
    codes = information.codes(fill_missing(sample.values))
    counts = information.counts(codes, codes.max() + 1)
    middles = np.cumsum(counts, axis=1) - counts / 2
    bins = (middles * most // codes.shape[1]).astype(np.intp)
    by_frequency = np.argsort(-counts[sample.text], kind="stable")
    bins[sample.text] = np.minimum(np.argsort(by_frequency), most - 1)
    bins[codes.max(axis=1) < most] = np.arange(counts.shape[1])
    values = np.take_along_axis(bins, codes, axis=1).T
    return replace(sample, values=values, text=np.ones_like(sample.text))
