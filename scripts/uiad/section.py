from featpop.data.parquet import read_each
from featpop.job import started
from featpop.report.section import publish
from featpop.studies.uiad.figures import figures
from featpop.studies.uiad.findings import answer
from featpop.studies.uiad.tables import details
from featpop.studies.uiad.traffic import Traffic

with started() as job:
    config, tidy = job.settings["config"], read_each(job.input.tidy)
    traffic = Traffic.load(job.input.traffic)
    found = answer(tidy, traffic, config["name"], config["uiad"]["false_alarms"])
    publish("UIAD", config, found, list(details(tidy, traffic)), figures(tidy), **vars(job.output))
