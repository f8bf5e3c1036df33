import pandas as pd

from featpop.data.parquet import read_all
from featpop.data.sample import Sample
from featpop.data.store import Store
from featpop.job import started
from featpop.studies.algorithm_selection import recommendation as step
from featpop.studies.algorithm_selection.meta_features import meta_features
from featpop.studies.algorithm_selection.settings import TARGET
from featpop.studies.algorithm_selection.taxonomy import Taxonomy

with started() as job:
    scores, taxonomy = read_all(job.input.scores), Taxonomy(**job.settings["taxonomy"])
    meta = pd.DataFrame(
        {"dataset": name, "role": role} | meta_features(Sample.load(path))
        for (name, role), path in zip(job.settings["datasets"], job.input.samples, strict=True)
        if role == "new" or name in set(scores["dataset"])
    )
    strata = Store(job.input.store).strata  # max_rows may have cut the target down
    meta["all_rows"] = meta["rows"].mask(
        meta["role"] == TARGET, strata["rows"][strata["test"]].sum()
    )

    def allowed(name: str, rows: float) -> bool:
        return not taxonomy.objection(name, job.settings["task"], job.settings["resources"], rows)

    observed = step.observations(scores)
    ranked = step.recommendations(taxonomy, allowed, meta, observed)
    efficiency = step.efficiency(ranked, observed)
    scores.to_parquet(job.output.splits)
    meta.to_parquet(job.output.meta_features)
    observed.to_parquet(job.output.observed)
    ranked.to_parquet(job.output.recommendations)
    efficiency.to_parquet(job.output.efficiency)
    step.against_average(efficiency).to_parquet(job.output.comparison)
    step.target_table(ranked, observed).to_parquet(job.output.recall)
