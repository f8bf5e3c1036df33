from featpop.data.parquet import read_all
from featpop.job import started
from featpop.selection.voting import popular

with started() as job:
    popular(read_all(job.input.agreement), **job.settings).to_parquet(job.output.popularity)
