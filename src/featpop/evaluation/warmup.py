"""Fill Numba's cache, so that the jobs that follow load the kernel instead of compiling it."""

import numpy as np

from featpop.evaluation import kernel
from featpop.evaluation.scorer import Scorer
from featpop.evaluation.tally import curve_of
from featpop.learners.fitting import Fitted


def compile_kernel() -> None:
    matrix = np.zeros((2, 2), np.float32)
    matrix.flags.writeable = False  # like the store's: Numba compiles for read-only arrays apart
    scorer = Scorer(Fitted("", None, matrix[0]), np.arange(2))
    curve_of(scorer(kernel.gather(matrix, np.arange(2))), np.array([True, False]))
