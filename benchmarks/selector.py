"""Select eight features of the 2018 web attacks, and print the CPU seconds of the fit alone.

python benchmarks/selector.py {featpop,rfe} FILE
"""

import sys
import time

import numpy as np
import pandas as pd


def time_featpop(X: pd.DataFrame, y: pd.Series) -> float:
    """Return the CPU seconds in which featpop selects its shortlist."""
    # The fit would import this module itself, but importing counts as start-up.
    import featpop.learners.native_lightgbm  # noqa: F401
    from featpop import FeaturePopularity

    start = time.process_time()
    FeaturePopularity("Benign").fit(X, y)
    return time.process_time() - start


def time_rfe(X: pd.DataFrame, y: pd.Series) -> float:
    """Return the CPU seconds in which RFE with LightGBM selects on a 1:1 undersample."""
    from lightgbm import LGBMClassifier
    from sklearn.feature_selection import RFE

    start = time.process_time()
    is_attack = y != "Benign"
    undersample = X.groupby(is_attack).sample(is_attack.sum(), random_state=0)
    classifier = LGBMClassifier(importance_type="gain", n_jobs=1, verbose=-1)
    selector = RFE(classifier, n_features_to_select=8, step=0.1)
    selector.fit(undersample.to_numpy(), is_attack[undersample.index])
    return time.process_time() - start


def main() -> None:
    """Read the normal flows and the web attacks, and time the selector that is named."""
    selector, file = sys.argv[1:]
    flows = pd.read_csv(file).replace(np.inf, np.nan).dropna()
    X = flows[~flows["Label"].str.contains("LOIC")]  # The LOIC floods are not web attacks.
    y = X.pop("Label")
    print(time_featpop(X, y) if selector == "featpop" else time_rfe(X, y))


if __name__ == "__main__":
    main()
