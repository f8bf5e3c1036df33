from pathlib import Path

from featpop.data.ingest import ingest
from featpop.job import started

with started() as job:
    ingest(Path(job.settings.pop("path")), job.output.part, **job.settings)
