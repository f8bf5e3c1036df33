import pandas as pd

from featpop.data.datasets import define
from featpop.data.store import Store
from featpop.job import started
from featpop.selection.sampler import load_samplers
from featpop.studies.popularity.held_out import held_out
from featpop.studies.popularity.lists import ListName

with started() as job:
    store = Store(job.input.store)
    held_out(
        store,
        define(store, **job.settings["labels"], test=True),
        load_samplers(job.input.pools, job.input.folds, **job.settings["sampling"]),
        pd.read_parquet(job.input.lists),
        ListName.loosest(*job.settings["name"]),
        job.settings["classifier"],
    ).to_parquet(job.output.held_out)
