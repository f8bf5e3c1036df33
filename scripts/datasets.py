from featpop.data.datasets import check, define, sizes
from featpop.data.store import Store
from featpop.job import started

with started() as job:
    store = Store(job.input.store)
    check(store, **job.settings)
    datasets = define(store, job.settings["datasets"], job.settings["normal"])
    sizes(store, datasets).to_parquet(job.output.sizes)
