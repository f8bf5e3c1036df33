# From pools to lists.


rule screen:
    """Test one dataset's features against shuffled labels."""
    input:
        **SAMPLED,
    output:
        screened=f"{PARTS}/screen/{{dataset}}.parquet",
    log:
        f"{LOGS}/screen/{{dataset}}.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        **SELECTING,
    params:
        **step("popularity/screen", sampling=ONE_DATASET, scopes=SCOPES),
    shell:
        RUN


rule rank:
    """Score one dataset's features with one ranker."""
    input:
        **SAMPLED,
        screened=rules.screen.output.screened,
    output:
        ranking=f"{PARTS}/rank/{{dataset}}/{{ranker}}.parquet",
    log:
        f"{LOGS}/rank/{{dataset}}/{{ranker}}.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        **SELECTING,
    params:
        **step(
            "popularity/rank",
            uses=lambda w: learners(w.ranker),
            sampling=ONE_DATASET,
            scopes=SCOPES,
            ranker=lambda w: w.ranker,
            methods=POPULARITY.voting,
        ),
    shell:
        RUN


rule agree:
    """List the features that enough rankers list."""
    input:
        rankings=RANKINGS,
    output:
        agreement=f"{PARTS}/agree/{{fst_a}}.parquet",
    log:
        f"{LOGS}/agree/{{fst_a}}.log",
    localrule: True
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        **SMALL,
    params:
        **step("popularity/agree", fst_a=lambda w: int(w.fst_a), top_n=POPULARITY.top_n),
    shell:
        RUN


rule popular:
    """List the features that enough datasets agree on."""
    input:
        agreement=AGREEMENT,
    output:
        popularity=f"{PARTS}/popular/{{ds_a}}.parquet",
    log:
        f"{LOGS}/popular/{{ds_a}}.log",
    localrule: True
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        **SMALL,
    params:
        **step("popularity/popular", ds_a=lambda w: int(w.ds_a), datasets=len(DATASETS)),
    shell:
        RUN


rule similarity:
    """Compare the datasets' agreement lists, and group alike ones into families."""
    input:
        agreement=AGREEMENT,
    output:
        similarity=f"{TIDY}/similarity.parquet",
        families=f"{TIDY}/families.parquet",
        family_lists=f"{TIDY}/family_lists.parquet",
    log:
        f"{LOGS}/similarity.log",
    localrule: True
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        **SMALL,
    params:
        **step(
            "popularity/similarity",
            lead=POPULARITY.lead_vote,
            methods=POPULARITY.voting,
            fst_a=POPULARITY.fst_a,
            datasets=list(CONFIG.datasets),
        ),
    shell:
        RUN


rule shortlist:
    """Cut the features that beat chance down to a few, in some of the scopes."""
    input:
        **SAMPLED,
        screened=SCREENED,
    output:
        candidates=f"{PARTS}/shortlist/{{batch}}.parquet",
    log:
        f"{LOGS}/shortlist/{{batch}}.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        **SELECTING_FOR_ALL,
    params:
        **step(
            "popularity/shortlist",
            uses=learners("lightgbm"),
            sampling=ALL_DATASETS,
            scopes=lambda w: SCOPES[int(w.batch) :: SHORTLIST_JOBS],
            ds_a=POPULARITY.ds_a[0],
            size=POPULARITY.shortlist_size,
        ),
    shell:
        RUN


rule lists:
    """Gather every scope's lists, publish those from all rows, and say how far they are chance."""
    input:
        screened=SCREENED,
        rankings=RANKINGS,
        agreement=AGREEMENT,
        popularity=POPULAR,
        candidates=CANDIDATES,
    output:
        lists=LISTS,
        screen=f"{TIDY}/screen.parquet",
        rankings=f"{TIDY}/rankings.parquet",
        borda=f"{TIDY}/borda.parquet",
        agreement=f"{TIDY}/agreement.parquet",
        popularity=f"{TIDY}/popularity.parquet",
        shortlist=f"{TIDY}/shortlist.parquet",
        chance=f"{TIDY}/chance.parquet",
        stability=f"{TIDY}/stability.parquet",
    log:
        f"{LOGS}/lists.log",
    localrule: True
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        **SMALL,
    params:
        **step(
            "popularity/lists",
            top_n=POPULARITY.top_n,
            draws=POPULARITY.draws,
            scopes=SCOPES,
            levels=LEVELS,
        ),
    shell:
        RUN
