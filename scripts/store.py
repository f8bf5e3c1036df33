from featpop.data.assemble import accounting, assemble
from featpop.job import started

with started() as job:
    assemble(job.input.parts, job.input.test_parts, job.output.store, **job.settings)
    accounting(job.input.parts + job.input.test_parts).to_parquet(job.output.cleaning)
