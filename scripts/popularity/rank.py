import pandas as pd

from featpop.job import started
from featpop.selection.methods import rank
from featpop.selection.sampler import load_samplers

with started() as job:
    (sampler,) = load_samplers(job.input.pools, job.input.folds, **job.settings.pop("sampling"))
    ranking = rank(
        sampler, pd.read_parquet(job.input.screened), threads=job.threads, **job.settings
    )
    ranking.to_parquet(job.output.ranking)
