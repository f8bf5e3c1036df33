from featpop.data.parquet import read_all
from featpop.job import started
from featpop.selection.sampler import load_samplers
from featpop.studies.popularity.curve import curve

with started() as job:
    samplers = load_samplers(job.input.pools, job.input.folds, **job.settings.pop("sampling"))
    found = curve(samplers, read_all(job.input.candidates), threads=job.threads, **job.settings)
    found.to_parquet(job.output.curve)
