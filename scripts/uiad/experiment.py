import pandas as pd

from featpop.data.parquet import where
from featpop.data.store import Store
from featpop.detection.file import save
from featpop.job import started
from featpop.studies.uiad.experiments import experiment
from featpop.studies.uiad.traffic import Traffic

with started() as job:
    selected = where(pd.read_parquet(job.input.features), stage="wrapper")["feature"].tolist()
    store, traffic = Store(job.input.store), Traffic.load(job.input.traffic)
    detector, counts, choices = experiment(store, traffic, selected, **job.settings)
    save(job.output.detector, detector)
    counts.to_parquet(job.output.counts)
    choices.to_parquet(job.output.choices)
