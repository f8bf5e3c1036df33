from featpop.data.datasets import define
from featpop.data.store import Store
from featpop.job import started
from featpop.selection.sampler import load_samplers
from featpop.studies.popularity.oddities import duplicates, giveaways

with started() as job:
    store = Store(job.input.store)
    duplicates(store, define(store, **job.settings["labels"])).to_parquet(job.output.duplicates)
    samplers = load_samplers(job.input.pools, [], **job.settings["sampling"])
    giveaways(samplers).to_parquet(job.output.giveaways)
