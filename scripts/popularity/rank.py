from featpop.data.names import slug
from featpop.data.sample import Sample
from featpop.job import started
from featpop.studies.popularity.ranking import rank

with started() as job:
    pool = Sample.load(job.input.pools / f"{slug(job.settings['dataset'])}.npz")
    rank(pool, threads=job.threads, **job.settings).to_parquet(job.output.ranking)
