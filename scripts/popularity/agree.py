from featpop.data.parquet import read_all
from featpop.job import started
from featpop.selection.voting import agree

with started() as job:
    rankings = read_all(job.input.rankings, ("rank", "<=", job.settings["top_n"]))
    agree(rankings, **job.settings).to_parquet(job.output.agreement)
