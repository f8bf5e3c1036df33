# What the detectors really learned.


rule oddities:
    """Look for repeated rows, clashing labels, and features that give the label away."""
    input:
        store=STORE,
        pools=POOLS,
    output:
        duplicates=f"{TIDY}/duplicates.parquet",
        giveaways=f"{TIDY}/giveaways.parquet",
    log:
        f"{LOGS}/oddities.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        **needs(mb=600 + 30 * len(DATASETS), minutes=10, mb_per_gb=100, minutes_per_gb=1),
    params:
        **step("popularity/oddities", sampling=ALL_DATASETS, labels=LABELS),
    shell:
        RUN


rule controls:
    """Select again against same-port rows, for a placebo, and with each attack left out."""
    input:
        **SAMPLED,
        store=STORE,
        kernel=KERNEL,
        lists=LISTS,
    output:
        controls=f"{TIDY}/controls.parquet",
        placebo=f"{TIDY}/placebo.parquet",
        unseen=f"{TIDY}/unseen.parquet",
    log:
        f"{LOGS}/controls.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        **SELECTING_FOR_ALL,
    params:
        **step(
            "popularity/controls",
            uses=learners("lightgbm"),
            sampling=ALL_DATASETS,
            labels=LABELS,
            folds=CONFIG.evaluation.folds,
            ds_a=POPULARITY.ds_a[0],
            size=POPULARITY.shortlist_size,
        ),
    shell:
        RUN


rule held_out:
    """Score the frozen list and models on the test files."""
    input:
        store=STORE,
        kernel=KERNEL,
        pools=POOLS,
        folds=expand(FOLDS, protocol=POPULARITY.lead_protocol),
        lists=LISTS,
    output:
        held_out=f"{TIDY}/held_out.parquet",
    log:
        f"{LOGS}/held_out.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        **SELECTING_FOR_ALL,
    params:
        **step(
            "popularity/held_out",
            uses=learners(POPULARITY.lead_classifier),
            sampling=ALL_DATASETS,
            labels=LABELS,
            name=LEAD_LIST,
            classifier=POPULARITY.lead_classifier,
        ),
    shell:
        RUN
