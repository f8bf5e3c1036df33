from featpop.data.parquet import where
from featpop.data.splits import sample_of
from featpop.data.store import Store
from featpop.job import started
from featpop.studies.ccaid.hefsm import hefsm
from featpop.studies.ccaid.splits import split_rows

with started() as job:
    store, split = Store(job.input.store), job.settings["rows"]["split"]
    rows = split_rows(store, **job.settings["rows"])
    rankings = hefsm(sample_of(store, where(rows, part="train")), **job.settings["hefsm"])
    rows.assign(split=split).to_parquet(job.output.rows)
    rankings.assign(split=split).to_parquet(job.output.rankings)
