# The feature popularity study: what its rules share.

POPULARITY = CONFIG.popularity
NESTED = "nested" in POPULARITY.protocols
SHORTLIST = "shortlist" in POPULARITY.methods
TIDY = f"{OUT}/popularity"

# What it takes to draw the same samples in every job.
SAMPLED = {"pools": POOLS, "folds": expand(FOLDS, protocol=["nested"] * NESTED)}
SAMPLING = {"seed": CONFIG.seed, "max_rows": CONFIG.evaluation.max_rows}
ONE_DATASET = lambda w: SAMPLING | {"datasets": [DATASETS[w.dataset]]}
ALL_DATASETS = SAMPLING | {"datasets": sorted(CONFIG.datasets)}
SCOPES = every_scope(POPULARITY.draws, CONFIG.evaluation.folds, CONFIG.evaluation.repeats * NESTED)
SHORTLIST_JOBS = math.ceil(len(SCOPES) / 12) * SHORTLIST
LEVELS = POPULARITY.model_dump(include={"methods", "fst_a", "ds_a"})
LEAD_LIST = (POPULARITY.lead_method, POPULARITY.fst_a, POPULARITY.ds_a)

SCREENED = expand(f"{PARTS}/screen/{{dataset}}.parquet", dataset=sorted(DATASETS))
RANKINGS = expand(
    f"{PARTS}/rank/{{dataset}}/{{ranker}}.parquet",
    dataset=sorted(DATASETS),
    ranker=POPULARITY.rankers,
)
AGREEMENT = expand(f"{PARTS}/agree/{{fst_a}}.parquet", fst_a=POPULARITY.fst_a)
POPULAR = expand(f"{PARTS}/popular/{{ds_a}}.parquet", ds_a=POPULARITY.ds_a)
CANDIDATES = expand(f"{PARTS}/shortlist/{{batch}}.parquet", batch=range(SHORTLIST_JOBS))
LISTS = f"{PARTS}/lists.parquet"
SELECTING = needs(mb=1000, minutes=30 + len(SCOPES))
SELECTING_FOR_ALL = needs(mb=1000 + 30 * len(DATASETS), minutes=30 + 10 * len(DATASETS))


include: "popularity/selection.smk"
include: "popularity/evaluation.smk"
include: "popularity/audit.smk"
include: "popularity/presentation.smk"
