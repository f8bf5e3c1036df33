from featpop.job import started
from featpop.selection.sampler import load_samplers
from featpop.selection.screen import screen

with started() as job:
    (sampler,) = load_samplers(job.input.pools, job.input.folds, **job.settings["sampling"])
    screen(sampler, job.settings["scopes"]).to_parquet(job.output.screened)
