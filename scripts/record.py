import json

from featpop.data.part import Part
from featpop.job import started
from featpop.provenance import record

with started() as job:
    run = record(parts=[Part.load(path) for path in job.input.parts], **job.settings)
    job.output.run.write_text(json.dumps(run, indent=2, ensure_ascii=False) + "\n", "utf-8")
