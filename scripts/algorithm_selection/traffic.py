from featpop.data.store import Store
from featpop.job import started
from featpop.studies.algorithm_selection.repository import traffic

with started() as job:
    for name, sample in traffic(Store(job.input.store), job.input.parts, **job.settings).items():
        sample.save(getattr(job.output, name.replace(" ", "_")))
