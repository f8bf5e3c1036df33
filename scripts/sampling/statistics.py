import json

from featpop.data.parquet import read_all
from featpop.job import started
from featpop.studies.sampling.statistics import statistics

with started() as job:
    sizes = json.loads(job.input.reach.read_bytes())["datasets"]
    for name, table in statistics(read_all(job.input.parts), sizes, **job.settings).items():
        table.to_parquet(getattr(job.output, name))
