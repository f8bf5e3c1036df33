import pandas as pd

from featpop.data.sample import Sample
from featpop.job import started
from featpop.studies.algorithm_selection.base_learning import learn
from featpop.studies.algorithm_selection.repository import usable

with started() as job:
    sample, algorithm = Sample.load(job.input.sample), job.settings.pop("algorithm")
    scores = learn(sample, **job.settings) if usable(sample) else pd.DataFrame()
    scores.assign(dataset=job.settings["dataset"], algorithm=algorithm).to_parquet(
        job.output.scores
    )
