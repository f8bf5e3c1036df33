from featpop.data.parquet import read_all
from featpop.job import started
from featpop.studies.popularity.trust import comparison

ORDER = ["protocol", "method", "fst_a", "ds_a", "dataset", "classifier", "repeat", "fold"]

with started() as job:
    scores = read_all(job.input.parts).sort_values(ORDER, ignore_index=True)
    scores.to_parquet(job.output.evaluation)
    comparison(scores, **job.settings).to_parquet(job.output.comparison)
