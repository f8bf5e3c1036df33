from featpop.data.parquet import read_all
from featpop.job import started
from featpop.selection.families import families, square
from featpop.selection.voting import similarity

with started() as job:
    lead = job.settings.pop("lead")
    agreement = read_all(job.input.agreement, ("scope", "==", "all"))
    pairs = similarity(agreement, **job.settings)
    pairs.to_parquet(job.output.similarity)

    loosest = f"method == '{lead}' and fst_a == {min(job.settings['fst_a'])}"
    jaccard = square(pairs.query(loosest), job.settings["datasets"])
    members, lists = families(jaccard, agreement.query(loosest))
    members.to_parquet(job.output.families)
    lists.to_parquet(job.output.family_lists)
