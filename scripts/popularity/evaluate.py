import numpy as np
import pandas as pd

from featpop.data.datasets import define
from featpop.data.store import Store
from featpop.job import started
from featpop.studies.popularity.evaluation import evaluate

with started() as job:
    store = Store(job.input.store)
    datasets = define(store, job.settings.pop("datasets"), job.settings.pop("normal"))
    folds = {path.stem: np.load(path, mmap_mode="r") for path in job.input.folds}
    scores = evaluate(
        store,
        datasets,
        folds,
        pd.read_parquet(job.input.lists),
        threads=job.threads,
        **job.settings,
    )
    scores.to_parquet(job.output.scores)
