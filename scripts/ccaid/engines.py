import pandas as pd

from featpop.data.store import Store
from featpop.detection.file import save
from featpop.job import started
from featpop.studies.ccaid.experiments import engines
from featpop.studies.ccaid.hefsm import features_of

with started() as job:
    rows, feature_set = pd.read_parquet(job.input.rows), job.settings.pop("features")
    features = features_of(pd.read_parquet(job.input.rankings), feature_set)
    detector, counts, verdicts = engines(Store(job.input.store), rows, features, **job.settings)
    counts.assign(split=rows["split"][0], features=feature_set).to_parquet(job.output.counts)
    verdicts.to_parquet(job.output.verdicts)
    save(job.output.detector, detector)
