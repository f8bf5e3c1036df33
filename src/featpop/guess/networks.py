"""Tell whether files look as if they were captured on different networks."""

from collections.abc import Collection, Mapping
from itertools import combinations

import pandas as pd

MIN_NORMAL_ROWS = 200
"""A file is compared only if its sample has at least this many normal rows."""
MIN_DISTANCE = 0.5
"""A feature differs between two files if its Kolmogorov-Smirnov statistic is above this."""
MIN_DIFFERING_SHARE = 0.25
"""Two networks differ in this share of the features. Two days of one network seldom do."""


def files_of_different_networks(
    samples: Mapping[str, pd.DataFrame], normal: Collection[str]
) -> tuple[str, str] | None:
    """Return the first two files whose normal rows differ like those of two networks, if any do.

    `samples` has each file's features, indexed by label. At most 20 files are compared.
    """
    normal_rows = {
        file: sample[sample.index.isin(normal)].select_dtypes("number")
        for file, sample in samples.items()
    }
    # A network needs attacks of its own.
    files = [
        file
        for file, rows in normal_rows.items()
        if MIN_NORMAL_ROWS <= len(rows) < len(samples[file])
    ]
    for first_file, second_file in combinations(files[:20], 2):
        aligned = normal_rows[first_file].align(normal_rows[second_file], "inner", axis=1)
        first_rows, second_rows = (rows.fillna(0) for rows in aligned)
        if first_rows.size:
            from scipy.stats import ks_2samp  # It is slow to import, and one file never needs it.

            distances = ks_2samp(first_rows, second_rows, method="asymp").statistic
            if (distances > MIN_DISTANCE).mean() >= MIN_DIFFERING_SHARE:
                return first_file, second_file
    return None
