import shutil

from featpop.data.parquet import read_all
from featpop.job import started
from featpop.studies.ccaid.results import categories, evaluation, sizes

with started() as job:
    counts = read_all(job.input.counts)
    counts.to_parquet(job.output.counts)
    evaluation(counts).to_parquet(job.output.evaluation)
    categories(counts).to_parquet(job.output.categories)
    sizes(read_all(job.input.rows)).to_parquet(job.output.sizes)
    read_all(job.input.rankings).to_parquet(job.output.rankings)
    read_all(job.input.validation).to_parquet(job.output.validation)
    shutil.copy(job.input.verdicts, job.output.verdicts)
    shutil.copy(job.input.detector, job.output.detector)
