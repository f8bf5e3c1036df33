from featpop.data.parquet import read_all
from featpop.job import started
from featpop.selection.sampler import load_samplers
from featpop.selection.shortlist import shortlist

with started() as job:
    samplers = load_samplers(job.input.pools, job.input.folds, **job.settings.pop("sampling"))
    found = shortlist(samplers, read_all(job.input.screened), threads=job.threads, **job.settings)
    found.to_parquet(job.output.candidates)
