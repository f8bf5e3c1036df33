import json

import numpy as np

from featpop.data.datasets import define
from featpop.data.store import Store
from featpop.job import started
from featpop.studies.sampling.evaluation import evaluate
from featpop.studies.sampling.ratios import reachable

with started() as job:
    store, sizes = Store(job.input.store), json.loads(job.input.reach.read_bytes())["datasets"]
    datasets = define(store, **job.settings.pop("labels"))
    datasets = [one for one in datasets if reachable(job.settings["ratio"], **sizes[one.name])]
    assignment = np.load(job.input.folds, mmap_mode="r")
    scores = evaluate(store, datasets, assignment, threads=job.threads, **job.settings)
    scores.to_parquet(job.output.scores)
