import pandas as pd

from featpop.data.datasets import define
from featpop.data.store import Store
from featpop.job import started
from featpop.selection.sampler import load_samplers
from featpop.studies.popularity.controls import port_controls, unseen

with started() as job:
    store, labels = Store(job.input.store), job.settings.pop("labels")
    samplers = load_samplers(job.input.pools, job.input.folds, **job.settings.pop("sampling"))
    controls, placebo = port_controls(store, define(store, **labels), samplers, **job.settings)
    controls.to_parquet(job.output.controls)
    placebo.to_parquet(job.output.placebo)
    # Against "the rest", one class's normal rows are another's attacks.
    attacks = samplers if labels["normal"] else []
    lists = pd.read_parquet(job.input.lists)
    unseen(store, attacks, lists, job.settings["folds"]).to_parquet(job.output.unseen)
