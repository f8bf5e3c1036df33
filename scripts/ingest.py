from pathlib import Path

from featpop.data.ingest import ingest
from featpop.data.truth import read_truth
from featpop.job import started

with started() as job:
    path, truth, timezone = map(job.settings.pop, ("path", "truth", "timezone"))
    attacks = read_truth(Path(truth), timezone) if truth else ()
    ingest(Path(path), job.output.part, attacks=attacks, **job.settings)
