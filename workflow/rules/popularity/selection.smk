# From pools to lists.

SCREENED = expand(f"{PARTS}/screen/{{dataset}}.parquet", dataset=DATASETS)
RANKED = expand(
    f"{PARTS}/rank/{{dataset}}/{{ranker}}/{{vote}}.parquet",
    dataset=DATASETS,
    ranker=POPULARITY.rankers,
    vote=POPULARITY.voting,
)
AGREED = expand(f"{PARTS}/agree/{{fst_a}}.parquet", fst_a=FST_A)
POPULAR = expand(f"{PARTS}/popular/{{ds_a}}.parquet", ds_a=DS_A)
CANDIDATES = expand(f"{PARTS}/shortlist/{{batch}}.parquet", batch=range(SHORTLIST_JOBS))
FROM_ALL_ROWS = [("scope", "==", "all")]


localrules:
    agree,
    popular,
    similarity,
    given,
    lists,


use rule stage as screen with:
    input:
        **stage(
            "selection.screen.screen",
            {"pool": POOL, "splits": NESTED_SPLITS},
            draws=DRAWS,
            datasets=len(DATASETS),
        ),
    output:
        screened=f"{PARTS}/screen/{{dataset}}.parquet",
    log:
        f"{LOGS}/screen/{{dataset}}.log",
    resources:
        **SELECTING,


# The paper's rankings do not wait for the screen.
use rule stage as rank with:
    input:
        **stage(
            "selection.ranking.rank",
            {
                "pool": POOL,
                "splits": NESTED_SPLITS,
                "screened": lambda w: expand(
                    rules.screen.output, dataset=[w.dataset] * (w.vote != "paper")
                ),
            },
            **one_of(POPULARITY.rankers, "ranker"),
            draws=DRAWS,
        ),
    output:
        ranking=f"{PARTS}/rank/{{dataset}}/{{ranker}}/{{vote}}.parquet",
    log:
        f"{LOGS}/rank/{{dataset}}/{{ranker}}/{{vote}}.log",
    resources:
        **SELECTING,


use rule stage as agree with:
    input:
        **stage(
            "selection.voting.agree",
            {"rankings": RANKED},
            filters={"rankings": [("rank", "<=", TOP_N)]},
            top_n=TOP_N,
        ),
    output:
        agreed=f"{PARTS}/agree/{{fst_a}}.parquet",
    log:
        f"{LOGS}/agree/{{fst_a}}.log",


use rule stage as popular with:
    input:
        **stage("selection.voting.popular", {"agreement": AGREED}, datasets=len(DATASETS)),
    output:
        popularity=f"{PARTS}/popular/{{ds_a}}.parquet",
    log:
        f"{LOGS}/popular/{{ds_a}}.log",


use rule stage as similarity with:
    input:
        **stage(
            "selection.families.compare_datasets",
            {"agreement": AGREED},
            filters={"agreement": FROM_ALL_ROWS},
            methods=POPULARITY.voting,
            fst_a=FST_A,
            datasets=list(CONFIG.datasets),
            lead=POPULARITY.lead_vote,
        ),
    output:
        **tidy("popularity", "similarity", "families", "family_lists"),
    log:
        f"{LOGS}/similarity.log",


use rule stage as shortlist with:
    input:
        **stage(
            "selection.shortlist.shortlist",
            {"pools": POOLS, "splits": NESTED_SPLITS, "screened": SCREENED},
            uses=learners("lightgbm"),
            ds_a=DS_A[0],
            size=POPULARITY.shortlist_size,
            draws=DRAWS,
            batches=SHORTLIST_JOBS,
        ),
    output:
        candidates=f"{PARTS}/shortlist/{{batch}}.parquet",
    log:
        f"{LOGS}/shortlist/{{batch}}.log",
    resources:
        **SELECTING_FOR_ALL,


use rule stage as baseline with:
    input:
        **stage(
            "selection.baselines.baseline",
            {"pools": POOLS, "splits": NESTED_SPLITS},
            **one_of(POPULARITY.baselines, "ranker"),
            size=POPULARITY.shortlist_size,
            pooling=bool(NORMAL),
            draws=DRAWS,
            batches=SHORTLIST_JOBS,
        ),
    output:
        lists=f"{PARTS}/baseline/{{ranker}}/{{batch}}.parquet",
        times=f"{PARTS}/baseline_times/{{ranker}}/{{batch}}.parquet",
    log:
        f"{LOGS}/baseline/{{ranker}}/{{batch}}.log",
    resources:
        **SELECTING_FOR_ALL,


BASELINE_LISTS, BASELINE_TIMES = (
    expand(output, ranker=POPULARITY.baselines, batch=range(SHORTLIST_JOBS))
    for output in (rules.baseline.output.lists, rules.baseline.output.times)
)


use rule stage as selection_time with:
    input:
        **stage(
            "selection.baselines.selection_time",
            {"pools": POOLS, "times": BASELINE_TIMES},
            uses=learners("lightgbm"),
            ds_a=DS_A[0],
            size=POPULARITY.shortlist_size,
        ),
    output:
        **tidy("popularity", "selection_time"),
    log:
        f"{LOGS}/selection_time.log",
    resources:
        **SELECTING_FOR_ALL,


use rule stage as given with:
    input:
        **stage(
            "studies.popularity.given.given_lists",
            {"store": STORE},
            lists=POPULARITY.lists,
            reading=READING,
        ),
    output:
        given=f"{PARTS}/given.parquet",
    log:
        f"{LOGS}/given.log",
    priority: 100


use rule stage as sweep with:
    input:
        **stage(
            "studies.popularity.sweep.sweep",
            {"rankings": RANKED, "pools": POOLS, "splits": NESTED_SPLITS, "kernel": KERNEL},
            filters={"rankings": [("rank", "<=", max(POPULARITY.top_n))]},
            uses=learners("lightgbm"),
            top_n=POPULARITY.top_n,
            methods=POPULARITY.voting,
            fst_a=FST_A,
            ds_a=DS_A,
            draws=DRAWS,
        ),
    output:
        **tidy("popularity", "sweep_lists", "sweep_stability", "sweep_auc"),
    log:
        f"{LOGS}/sweep.log",
    resources:
        **SELECTING_FOR_ALL,


use rule stage as lists with:
    input:
        **stage(
            "studies.popularity.trust.publish_lists",
            {"screened": SCREENED, "ranked": RANKED, "agreed": AGREED, "popular": POPULAR}
            | {"candidates": CANDIDATES, "splits": NESTED_SPLITS}
            | {
                "baselines": BASELINE_LISTS,
                "given": [*rules.given.output] * bool(POPULARITY.lists),
            },
            filters=dict.fromkeys(["screened", "ranked", "agreed"], FROM_ALL_ROWS),
            names=every_list([*POPULARITY.methods, *POPULARITY.baselines], FST_A, DS_A),
            top_n=TOP_N,
            draws=DRAWS,
        ),
    output:
        **tidy("popularity", "screen", "rankings", "borda", "agreement", "popularity"),
        **tidy("popularity", "shortlist", "other_lists", "chance", "stability"),
        lists=LISTS,
    log:
        f"{LOGS}/lists.log",
