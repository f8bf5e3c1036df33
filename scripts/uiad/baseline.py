import pandas as pd

from featpop.job import started
from featpop.studies.uiad.experiments import baselines
from featpop.studies.uiad.traffic import Traffic

with started() as job:
    counts = pd.concat(baselines(Traffic.load(job.input.traffic), **job.settings))
    counts.to_parquet(job.output.counts)
