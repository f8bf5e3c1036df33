"""Whether files look as if they were captured on different networks."""

from collections.abc import Collection, Mapping
from itertools import combinations

import pandas as pd
from scipy.stats import ks_2samp

FEWEST_ROWS = 200
FAR, MOST = 0.5, 0.25
"""Two networks' normal rows lie this far apart, by Kolmogorov and Smirnov, in this share of the
features. Two days of one network seldom do."""


def unlike(samples: Mapping[str, pd.DataFrame], normal: Collection[str]) -> tuple[str, str] | None:
    """The first two files whose normal rows differ by `FAR` and `MOST`. Samples index by label."""
    rows = {
        file: own[own.index.isin(normal)].select_dtypes("number") for file, own in samples.items()
    }
    # A network needs attacks of its own.
    files = [file for file, own in rows.items() if FEWEST_ROWS <= len(own) < len(samples[file])]
    for one, other in combinations(files[:20], 2):
        a, b = (own.fillna(0) for own in rows[one].align(rows[other], "inner", axis=1))
        if a.size and (ks_2samp(a, b, method="asymp").statistic > FAR).mean() >= MOST:
            return one, other
    return None
