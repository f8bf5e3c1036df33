"""Synthetic networks with planted features, for the tests of the benchmark."""

import numpy as np
import pandas as pd
from helpers import Project

SELECTORS = '''
import numpy as np


def knows(X, y):
    """Score the planted columns, which are the only ones whose mean lies far above zero."""
    return (X.mean(axis=0) > 50).astype(float)


def random(X, y, random_state):
    return np.random.default_rng(random_state).random(X.shape[1])
'''


def planted_network(number):
    """Return synthetic rows in which two columns of this network's own mark both attacks."""
    rng = np.random.default_rng(number)
    kind = rng.permutation(np.repeat(["ok", "flood", "scan"], [600, 150, 150]))
    table = pd.DataFrame(rng.normal(size=(len(kind), 8))).add_prefix(f"noise_{number}_")
    table[f"planted_{number}a"] = rng.normal(100 + 3 * (kind == "flood") + 1.5 * (kind == "scan"))
    table[f"planted_{number}b"] = rng.normal(100 + 1.5 * (kind == "flood") + 3 * (kind == "scan"))
    return table.round(3).assign(kind=kind)


def benchmark_project(folder, n_networks):
    """Return a project that compares a selector which knows the plants with a random one."""
    folder.mkdir(exist_ok=True)
    networks = {}
    for number in range(n_networks):
        planted_network(number).to_csv(folder / f"n{number}.csv", index=False)
        reading = {"format": "table", "label": "kind", "normal": "ok"}
        networks[f"n{number}"] = reading | {"files": f"n{number}.csv"}
    (folder / "mine.py").write_text(SELECTORS)
    selectors = [{"name": name, "function": f"mine.{name}"} for name in ("knows", "random")]
    benchmark = {"selectors": selectors, "sizes": [2], "classifiers": ["lda"], "decoy_runs": 1}
    config = {"name": "bench", "studies": ["benchmark"], "networks": networks}
    return Project(
        folder, config | {"evaluation": {"folds": 3, "repeats": 1}, "benchmark": benchmark}
    )
