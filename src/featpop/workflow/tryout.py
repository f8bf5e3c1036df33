"""Try a ranker or classifier on a few made-up rows, so a mistake shows before the long work."""

import traceback

import numpy as np

from featpop.data.sampling import Sample
from featpop.errors import InputError, nearest
from featpop.methods import Method
from featpop.models.learners import LEARNERS, learner_of
from featpop.selection.rankers import score

ROWS, COLUMNS = 200, 12


def try_out(kind: str, method: Method) -> bytes:
    attack = np.arange(ROWS) % 2 == 1
    values = np.random.default_rng(0).integers(8, size=(ROWS, COLUMNS)) + attack[:, None]
    sample = Sample.of(values.astype(float), attack)
    try:
        if method.source in LEARNERS:
            _check_parameters(method)
        if kind == "ranker":
            score(method, sample, seed=0)
        elif learner_of(method).as_published().fit(sample, 0)(sample.values).shape != (ROWS,):
            raise InputError(f"{method} must give one score for each row.")
    except InputError:
        raise
    except Exception as error:  # of the user's code or parameters
        traceback.print_exc()
        why = " ".join(str(error).split())[:300]
        raise InputError(
            f"The {kind} {method} fails on {ROWS} made-up rows: {type(error).__name__}: {why}"
        ) from None
    return b""


def _check_parameters(method: Method) -> None:
    if parameters := getattr(LEARNERS[method.source].build(), "parameters", None):
        known = sorted(parameters())
        for key in method.params.keys() - known:
            raise InputError(f"{method}: unknown parameter {key!r}; {nearest(key, known)}")
