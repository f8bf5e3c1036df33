"""Cut features into quantile bins, so that large or many distinct values give no advantage."""

from dataclasses import replace

import numpy as np

from featpop.data.splitting.samples import Sample, fill_missing
from featpop.selection.rankers.information import count_codes, value_codes

BINS = 16
"""The largest number of bins of one feature."""
ROWS_PER_BIN = 8
"""A small sample gets one bin for this many rows, and at least two bins.

With only a row or two in each bin, even noise would tell the label.
"""


def binned(sample: Sample) -> Sample:
    """Return the sample with each value replaced by the number of its bin, counted from 0.

    Missing cells are filled first. Equal values share a bin, and a column with no more distinct
    values than bins gets a bin for each. Categories have no quantiles, so the commonest get a bin
    each and the rest share the last. Every column of the result is marked as holding categories.
    """
    n_bins = min(BINS, max(2, len(sample.attack) // ROWS_PER_BIN))
    codes = value_codes(fill_missing(sample.values))
    n_rows = codes.shape[1]
    counts = count_codes(codes, codes.max() + 1)

    # A number goes into the bin in which the middle one of the rows with that value falls.
    middle_positions = np.cumsum(counts, axis=1) - counts / 2
    bin_of_code = (middle_positions * n_bins // n_rows).astype(np.intp)

    commonest_first = np.argsort(-counts[sample.text], kind="stable")
    frequency_ranks = np.argsort(commonest_first)
    bin_of_code[sample.text] = np.minimum(frequency_ranks, n_bins - 1)

    has_few_values = codes.max(axis=1) < n_bins
    bin_of_code[has_few_values] = np.arange(counts.shape[1])

    values = np.take_along_axis(bin_of_code, codes, axis=1).T
    return replace(sample, values=values, text=np.ones_like(sample.text))
