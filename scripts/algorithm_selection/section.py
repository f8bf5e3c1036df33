from featpop.data.parquet import read_each, where
from featpop.job import started
from featpop.report.section import publish
from featpop.studies.algorithm_selection.figures import figures
from featpop.studies.algorithm_selection.findings import answer
from featpop.studies.algorithm_selection.settings import TARGET
from featpop.studies.algorithm_selection.tables import KDD_TEST_ROWS, details, published, techniques
from featpop.studies.algorithm_selection.taxonomy import Taxonomy

with started() as job:
    config, tidy = job.settings["config"], read_each(job.input.tidy)
    own, rows = (
        config["algorithm_selection"],
        where(tidy["meta_features"], role=TARGET)["all_rows"].item(),
    )
    step_1 = techniques(Taxonomy(**job.settings["taxonomy"]), own["task"], own["resources"], rows)
    tables = [step_1, *details(tidy)]
    if config["data"]["format"] == "nsl-kdd" and rows == KDD_TEST_ROWS:
        tables.insert(0, published(tidy))
    found = answer(tidy, own["max_rows"])
    publish("Algorithm selection", config, found, tables, figures(tidy), **vars(job.output))
