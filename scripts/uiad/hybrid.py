from featpop.job import started
from featpop.seeds import generator
from featpop.studies.uiad.hybrid import select
from featpop.studies.uiad.traffic import Traffic

with started() as job:
    traffic, run = Traffic.load(job.input.traffic), job.settings["run"]
    train = traffic.part("train")[0].only(traffic.features)
    kept = select(train, generator(job.settings["seed"], "uiad", "hybrid", run))
    kept.assign(run=run).to_parquet(job.output.features)
