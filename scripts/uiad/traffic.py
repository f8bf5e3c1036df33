from featpop.data.store import Store
from featpop.job import started
from featpop.studies.uiad.traffic import gather

with started() as job:
    gather(Store(job.input.store), job.input.parts, **job.settings).save(job.output.traffic)
