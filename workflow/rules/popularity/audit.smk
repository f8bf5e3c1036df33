# The audit, which checks whether the models learned the attacks or something else.


rule oddities:
    """Look for duplicate rows, conflicting labels and single features that give the label away."""
    input:
        datasets=DATASET_DEFINITIONS,
        pools=POOLS,
        recipe=stage("studies.popularity.audit.oddities.find_oddities"),
    output:
        **tidy_results("popularity", "duplicates", "giveaways", "directions"),
    log:
        f"{LOGS}/oddities.log",
    conda:
        ENVIRONMENT
    resources:
        **needs(mb=600 + 30 * len(DATASETS), minutes=10, mb_per_gb=100, minutes_per_gb=1),
    shell:
        RUN_STAGE


OTHER_RESULTS += rules.oddities.output


if HAS_NESTED and HAS_SHORTLIST:

    rule controls:
        """Run the control experiments: the same port, a placebo, unseen attacks and no machine traits."""
        input:
            datasets=DATASET_DEFINITIONS,
            lists=ALL_LISTS,
            pools=POOLS,
            splits=NESTED_SPLITS,
            elimination_orders=ELIMINATION_ORDERS,
            after=KERNEL,
            recipe=stage(
                "studies.popularity.audit.controls.run_controls", uses=modules_of("lightgbm")
            ),
        output:
            **tidy_results("popularity", "controls", "placebo", "unseen", "traits"),
        log:
            f"{LOGS}/controls.log",
        priority: 2 * SLOW_JOB_PRIORITY
        conda:
            ENVIRONMENT
        resources:
            **NEEDS_FOR_ALL_DATASETS,
        params:
            ds_a=DS_A[0],
            shortlist_size=POPULARITY.shortlist_size,
        shell:
            RUN_STAGE

    OTHER_RESULTS += rules.controls.output
