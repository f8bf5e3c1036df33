import pandas as pd

from featpop.data.store import Store
from featpop.job import started
from featpop.studies.ccaid.experiments import validate
from featpop.studies.ccaid.hefsm import features_of

with started() as job:
    rows, feature_set = pd.read_parquet(job.input.rows), job.settings.pop("features")
    features = features_of(pd.read_parquet(job.input.rankings), feature_set)
    found = validate(Store(job.input.store), rows, features, **job.settings)
    found.assign(features=feature_set).to_parquet(job.output.validation)
