import pandas as pd

from featpop.data.store import Store
from featpop.job import started
from featpop.report.writers import write_tables
from featpop.studies.popularity.claims import claims
from featpop.studies.popularity.findings import summary
from featpop.studies.popularity.paper_tables import paper_tables
from featpop.studies.popularity.results import Results

with started() as job:
    store = Store(vars(job.input).pop("store"))
    tidy = {name: pd.read_parquet(path) for name, path in vars(job.input).items()}
    results = Results(job.settings["config"], store, **tidy)
    tables = [*paper_tables(results), *claims(results)]
    write_tables(job.output.tables, "Feature popularity", tables, results.synthetic)
    job.output.summary.write_text(summary(results), "utf-8")
