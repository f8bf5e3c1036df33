"""Select eight features of the 2018 web attacks, and print the CPU seconds of the fit alone."""

import sys
import time

import numpy as np
import pandas as pd

name, file = sys.argv[1:]
X = pd.read_csv(file).replace(np.inf, np.nan).dropna()
y = (X := X[~X["Label"].str.contains("LOIC")]).pop("Label")
if name == "featpop":
    import featpop.learners.native_lightgbm  # noqa: F401  (importing is start-up)
    from featpop import FeaturePopularity

    start = time.process_time()
    FeaturePopularity("Benign").fit(X, y)
else:
    from lightgbm import LGBMClassifier
    from sklearn.feature_selection import RFE

    start, attack = time.process_time(), y != "Benign"
    rows = X.groupby(attack).sample(attack.sum(), random_state=0)
    learner = LGBMClassifier(importance_type="gain", n_jobs=1, verbose=-1)
    RFE(learner, n_features_to_select=8, step=0.1).fit(rows.to_numpy(), attack[rows.index])
print(time.process_time() - start)
