from featpop.data.ingest import ingest
from featpop.job import started

with started() as job:
    ingest(job.input.file, job.output.part, **job.settings)
