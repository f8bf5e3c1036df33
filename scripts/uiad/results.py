import shutil

from featpop.data.parquet import read_all
from featpop.job import started
from featpop.studies.uiad.results import attacks, evaluation, runs

with started() as job:
    counts = read_all(job.input.counts)
    (each := runs(counts)).to_parquet(job.output.runs)
    evaluation(each).to_parquet(job.output.evaluation)
    attacks(counts).to_parquet(job.output.attacks)
    read_all(job.input.features).to_parquet(job.output.features)
    read_all(job.input.choices).to_parquet(job.output.choices)
    shutil.copy(job.input.detector, job.output.detector)
