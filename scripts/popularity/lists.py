from pathlib import Path

import pandas as pd

from featpop.data.parquet import read_all
from featpop.job import started
from featpop.selection.shortlist import candidates_table
from featpop.selection.voting import borda
from featpop.studies.popularity.lists import every_list, joined
from featpop.studies.popularity.trust import chance, stability


def from_all_rows(parts: list[Path]) -> pd.DataFrame:
    return read_all(parts, ("scope", "==", "all")).drop(columns="scope")


with started() as job:
    candidates = read_all(job.input.candidates) if job.input.candidates else candidates_table()
    lists = joined(read_all(job.input.popularity), candidates)
    rankings = from_all_rows(job.input.rankings)
    rankings["listed"] = rankings["rank"] <= job.settings["top_n"]
    names, features = every_list(**job.settings["levels"]), rankings["feature"].nunique()
    for name, table in {
        "lists": lists,
        "screen": from_all_rows(job.input.screened),
        "rankings": rankings.astype({"rank": "Int64"}).drop(columns="p"),
        "borda": borda(rankings),
        "agreement": from_all_rows(job.input.agreement).drop(columns="p"),
        "popularity": from_all_rows(job.input.popularity).drop(columns="p"),
        "shortlist": candidates.query("scope == 'all' and listed")[["feature", "position"]],
        "chance": chance(lists, job.settings["draws"]),
        "stability": stability(lists, names, job.settings["scopes"], features),
    }.items():
        table.to_parquet(getattr(job.output, name), index=False)
