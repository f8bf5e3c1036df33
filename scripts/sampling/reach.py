import json

import numpy as np

from featpop.data.datasets import define
from featpop.data.store import Store
from featpop.job import started
from featpop.studies.sampling.reach import reach

with started() as job:
    store, assignment = Store(job.input.store), np.load(job.input.folds, mmap_mode="r")
    found = reach(store, define(store, **job.settings["labels"]), assignment, job.settings["folds"])
    job.output.reach.write_text(json.dumps(found), "utf-8")
