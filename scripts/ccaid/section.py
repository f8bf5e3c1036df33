from featpop.data.parquet import read_each
from featpop.job import started
from featpop.report.section import publish
from featpop.studies.ccaid.figures import figures
from featpop.studies.ccaid.findings import answer
from featpop.studies.ccaid.results import NSL_KDD_ROWS, Results
from featpop.studies.ccaid.tables import details, published, validation

with started() as job:
    config, tidy = job.settings["config"], read_each(job.input.tidy)
    every = [Results(split, tidy) for split in tidy["counts"]["split"].unique()]
    paper = every[-1]
    tables = [*(table for results in every for table in details(results)), validation(paper)]
    if config["data"]["format"] == "nsl-kdd" and paper.rows("sizes")["rows"].sum() == NSL_KDD_ROWS:
        tables.insert(0, published(paper))
    found = answer(every, config["name"])
    publish("CCAID", config, found, tables, figures(every), **vars(job.output))
