from featpop.data.parquet import read_each
from featpop.job import started
from featpop.report.section import publish
from featpop.studies.sampling.figures import figures
from featpop.studies.sampling.findings import answer
from featpop.studies.sampling.results import Results
from featpop.studies.sampling.tables import details

with started() as job:
    config, tidy = job.settings["config"], read_each(job.input.tidy)
    every = [Results(dataset, tidy) for dataset in config["datasets"]]
    ran = [results for results in every if results.ratios]
    found = answer(every, config["sampling"]["protocol"])
    tables = [table for results in ran for table in details(results)]
    publish("Undersampling", config, found, tables, figures(ran), **vars(job.output))
