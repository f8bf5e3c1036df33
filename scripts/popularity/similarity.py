from featpop.data.parquet import read_all
from featpop.job import started
from featpop.selection.voting import similarity

with started() as job:
    agreement = read_all(job.input.agreement, ("scope", "==", "all"))
    similarity(agreement, **job.settings).to_parquet(job.output.similarity)
