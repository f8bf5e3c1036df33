import pandas as pd

from featpop.data.datasets import define
from featpop.data.store import Store
from featpop.detection.file import save
from featpop.job import started
from featpop.selection.scopes import ALL
from featpop.studies.popularity.detector import train
from featpop.studies.popularity.lists import ListName, lists_in

with started() as job:
    store, name = Store(job.input.store), ListName.loosest(*job.settings.pop("name"))
    features = lists_in(pd.read_parquet(job.input.lists), ALL).get(name, ())
    datasets = define(store, **job.settings.pop("labels"))
    save(job.output.detector, train(store, datasets, features, **job.settings))
