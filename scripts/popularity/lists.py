from featpop.data.parquet import read_all
from featpop.job import started

with started() as job:
    for name, parts in vars(job.input).items():
        table = read_all(parts, ("scope", "==", "all")).drop(columns="scope")
        if name == "rankings":
            listed = table["rank"] <= job.settings["top_n"]
            table = table.astype({"rank": "Int64"}).assign(listed=listed)
        table.to_parquet(getattr(job.output, name))
