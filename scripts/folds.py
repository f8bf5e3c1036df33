import numpy as np

from featpop.data.folds import assign
from featpop.data.store import Store
from featpop.job import started

with started() as job:
    np.save(job.output.folds, assign(Store(job.input.store), **job.settings))
