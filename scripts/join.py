from featpop.data.parquet import read_all
from featpop.job import started

with started() as job:
    table = read_all(job.input.parts)
    table.sort_values(job.settings["order"], ignore_index=True).to_parquet(job.output.table)
