import pandas as pd

from featpop.data.store import Store
from featpop.job import started
from featpop.studies.ccaid.experiments import baselines

with started() as job:
    rows, rankings = pd.read_parquet(job.input.rows), pd.read_parquet(job.input.rankings)
    counts = pd.concat(baselines(Store(job.input.store), rows, rankings, **job.settings))
    counts.assign(split=rows["split"][0]).to_parquet(job.output.counts)
