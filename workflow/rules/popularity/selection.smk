# The selection of features, which turns the pools into lists.

SCREENS = expand(f"{PARTS}/screen/{{dataset}}.parquet", dataset=DATASETS)
RANKINGS = expand(
    f"{PARTS}/rank/{{dataset}}/{{ranker}}/{{vote}}.parquet",
    dataset=DATASETS,
    ranker=POPULARITY.rankers,
    vote=POPULARITY.vote_methods,
)
AGREEMENT_LISTS = expand(f"{PARTS}/agree/{{fst_a}}.parquet", fst_a=FST_A)
POPULARITY_LISTS = expand(f"{PARTS}/popular/{{ds_a}}.parquet", ds_a=DS_A)
# These files order the features of each scope by their elimination, with the shortlist first.
ELIMINATION_ORDERS = expand(f"{PARTS}/shortlist/{{batch}}.parquet", batch=range(SHORTLIST_BATCHES))
# The lists of every scope: those of the votes alone, and those of all methods.
VOTED_LISTS = f"{PARTS}/votes/lists.parquet"
ALL_LISTS = f"{PARTS}/lists.parquet"
FROM_ALL_ROWS = rows_where(("scope", "==", "all"))


rule screen:
    """Test which features tell one attack from normal traffic better than shuffled labels do."""
    input:
        pool=POOL,
        splits=NESTED_SPLITS,
        recipe=stage("selection.chance.screen.screen"),
    output:
        screened=f"{PARTS}/screen/{{dataset}}.parquet",
    log:
        f"{LOGS}/screen/{{dataset}}.log",
    conda:
        ENVIRONMENT
    resources:
        **NEEDS_FOR_ONE_DATASET,
    params:
        draws=DRAWS,
        datasets=len(DATASETS),
    shell:
        RUN_STAGE


rule rank:
    """Rank the features of one dataset with one ranker, for the paper's vote or the calibrated one."""
    input:
        pool=POOL,
        splits=NESTED_SPLITS,
        screened=lambda w: [] if w.vote == "paper" else rules.screen.output,
        recipe=stage(
            "selection.ranking.rank",
            uses=lambda w: modules_of(definition(POPULARITY.rankers, w.ranker)),
        ),
    output:
        ranking=f"{PARTS}/rank/{{dataset}}/{{ranker}}/{{vote}}.parquet",
    log:
        f"{LOGS}/rank/{{dataset}}/{{ranker}}/{{vote}}.log",
    priority: lambda w: longest_first(definition(POPULARITY.rankers, w.ranker))
    conda:
        ENVIRONMENT
    resources:
        **NEEDS_FOR_ONE_DATASET,
    params:
        ranker=lambda w: definition(POPULARITY.rankers, w.ranker).as_setting(),
        draws=DRAWS,
    shell:
        RUN_STAGE


rule agree:
    """List, for each dataset, the features that at least `fst_a` rankers have in their top `top_n`."""
    input:
        rankings=RANKINGS,
        recipe=stage("selection.voting.agree"),
    output:
        agreed=f"{PARTS}/agree/{{fst_a}}.parquet",
    log:
        f"{LOGS}/agree/{{fst_a}}.log",
    localrule: True
    conda:
        ENVIRONMENT
    resources:
        **SMALL_JOB,
    params:
        fst_a="{fst_a}",
        top_n=TOP_N,
        rankings=rows_where(("rank", "<=", TOP_N)),
    shell:
        RUN_STAGE


rule popular:
    """List the features that are on the agreement lists of at least `ds_a` datasets."""
    input:
        agreement=AGREEMENT_LISTS,
        recipe=stage("selection.voting.popular"),
    output:
        popularity=f"{PARTS}/popular/{{ds_a}}.parquet",
    log:
        f"{LOGS}/popular/{{ds_a}}.log",
    localrule: True
    conda:
        ENVIRONMENT
    resources:
        **SMALL_JOB,
    params:
        ds_a="{ds_a}",
        datasets=len(DATASETS),
    shell:
        RUN_STAGE


rule similarity:
    """Compare the datasets' agreement lists, and group similar attacks into families."""
    input:
        agreement=AGREEMENT_LISTS,
        recipe=stage("selection.families.compare_datasets"),
    output:
        **tidy_results("popularity", "similarity", "families", "family_lists"),
    log:
        f"{LOGS}/similarity.log",
    localrule: True
    conda:
        ENVIRONMENT
    resources:
        **SMALL_JOB,
    params:
        agreement=FROM_ALL_ROWS,
        methods=POPULARITY.vote_methods,
        fst_a=FST_A,
        datasets=tuple(CONFIG.datasets),
        lead=POPULARITY.lead_vote,
    shell:
        RUN_STAGE


rule votes:
    """Collect the results of the screen, the rankings and both votes."""
    input:
        screened_features=SCREENS,
        ranked_features=RANKINGS,
        agreement_lists=AGREEMENT_LISTS,
        popularity_lists=POPULARITY_LISTS,
        recipe=stage("studies.popularity.trust.publish_votes"),
    output:
        **tidy_results("popularity", "screen", "rankings", "borda", "agreement", "popularity"),
        lists=VOTED_LISTS,
        chance=f"{PARTS}/votes/chance.parquet",
    log:
        f"{LOGS}/votes.log",
    localrule: True
    conda:
        ENVIRONMENT
    resources:
        **SMALL_JOB,
    params:
        top_n=TOP_N,
        draws=DRAWS,
        screened_features=FROM_ALL_ROWS,
        ranked_features=FROM_ALL_ROWS,
        agreement_lists=FROM_ALL_ROWS,
    shell:
        RUN_STAGE


rule shortlist:
    """Search for the few features that together detect all attacks, in some of the scopes."""
    input:
        pools=POOLS,
        splits=NESTED_SPLITS,
        screened=SCREENS,
        recipe=stage("selection.shortlist.shortlist", uses=modules_of("lightgbm")),
    output:
        candidates=f"{PARTS}/shortlist/{{batch}}.parquet",
    log:
        f"{LOGS}/shortlist/{{batch}}.log",
    conda:
        ENVIRONMENT
    resources:
        **NEEDS_FOR_ALL_DATASETS,
    params:
        ds_a=DS_A[0],
        size=POPULARITY.shortlist_size,
        draws=DRAWS,
        batch="{batch}",
        batches=SHORTLIST_BATCHES,
    shell:
        RUN_STAGE


rule baseline:
    """Select features with one baseline alone, in some of the scopes."""
    input:
        pools=POOLS,
        splits=NESTED_SPLITS,
        recipe=stage(
            "selection.baselines.baseline",
            uses=lambda w: modules_of(definition(POPULARITY.baselines, w.ranker)),
        ),
    output:
        lists=f"{PARTS}/baseline/{{ranker}}/{{batch}}.parquet",
        times=f"{PARTS}/baseline_times/{{ranker}}/{{batch}}.parquet",
    log:
        f"{LOGS}/baseline/{{ranker}}/{{batch}}.log",
    conda:
        ENVIRONMENT
    resources:
        **NEEDS_FOR_ALL_DATASETS,
    params:
        ranker=lambda w: definition(POPULARITY.baselines, w.ranker).as_setting(),
        size=POPULARITY.shortlist_size,
        pooling=bool(NORMAL_LABELS),
        draws=DRAWS,
        batch="{batch}",
        batches=SHORTLIST_BATCHES,
    shell:
        RUN_STAGE


BASELINE_JOBS = {"ranker": POPULARITY.baselines, "batch": range(SHORTLIST_BATCHES)}


# This rule has a high priority, so that a misspelt feature stops the run early.
rule given:
    """Check the lists of features that the config gives against the columns of the data."""
    input:
        store=STORE,
        recipe=stage("studies.popularity.given.given_lists"),
    output:
        checked_lists=f"{PARTS}/given.parquet",
    log:
        f"{LOGS}/given.log",
    priority: 100
    localrule: True
    conda:
        ENVIRONMENT
    resources:
        **SMALL_JOB,
    params:
        lists=POPULARITY.lists,
        read_settings=READ_SETTINGS,
    shell:
        RUN_STAGE


rule lists:
    """Collect the lists of all methods, and measure their stability and how often chance gives them."""
    input:
        voted_lists=VOTED_LISTS,
        rankings=rules.votes.output.rankings,
        elimination_orders=ELIMINATION_ORDERS,
        baseline_lists=expand(rules.baseline.output.lists, **BASELINE_JOBS),
        given_lists=rules.given.output if POPULARITY.lists else [],
        splits=NESTED_SPLITS,
        recipe=stage("studies.popularity.trust.publish_lists"),
    output:
        **tidy_results("popularity", "shortlist", "other_lists", "chance", "stability"),
        lists=ALL_LISTS,
    log:
        f"{LOGS}/lists.log",
    priority: 2 * SLOW_JOB_PRIORITY  # Slow jobs wait for it.
    localrule: True
    conda:
        ENVIRONMENT
    resources:
        **SMALL_JOB,
    params:
        list_names=every_list([*POPULARITY.methods, *POPULARITY.baselines], FST_A, DS_A),
        draws=DRAWS,
    shell:
        RUN_STAGE


LIST_RESULTS += result_files_of(rules.similarity, rules.votes, rules.lists)


if POPULARITY.baselines:

    rule selection_time:
        """Time one selection by the shortlist, to set beside the times of the baselines."""
        input:
            pools=POOLS,
            times=expand(rules.baseline.output.times, **BASELINE_JOBS),
            recipe=stage("selection.baselines.selection_time", uses=modules_of("lightgbm")),
        output:
            **tidy_results("popularity", "selection_time"),
        log:
            f"{LOGS}/selection_time.log",
        conda:
            ENVIRONMENT
        resources:
            **NEEDS_FOR_ALL_DATASETS,
        params:
            ds_a=DS_A[0],
            size=POPULARITY.shortlist_size,
        shell:
            RUN_STAGE

    OTHER_RESULTS += rules.selection_time.output


if len(POPULARITY.top_n) > 1:

    rule sweep:
        """Repeat the votes with each value of `top_n`, and test the lists that result."""
        input:
            rankings=RANKINGS,
            pools=POOLS,
            splits=NESTED_SPLITS,
            after=KERNEL,
            recipe=stage("studies.popularity.sweep.sweep_top_n", uses=modules_of("lightgbm")),
        output:
            **tidy_results("popularity", "sweep_lists", "sweep_stability", "sweep_auc"),
        log:
            f"{LOGS}/sweep.log",
        conda:
            ENVIRONMENT
        resources:
            **NEEDS_FOR_ALL_DATASETS,
        params:
            top_n=POPULARITY.top_n,
            rankings=rows_where(("rank", "<=", max(POPULARITY.top_n))),
            methods=POPULARITY.vote_methods,
            fst_a=FST_A,
            ds_a=DS_A,
            draws=DRAWS,
        shell:
            RUN_STAGE

    SCORE_RESULTS += rules.sweep.output
