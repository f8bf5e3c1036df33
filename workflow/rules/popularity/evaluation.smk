# The cross-validation that shows how well each list of features detects the attacks.

# The methods whose lists a job evaluates, by the value of the wildcard `methods`. The method `all`
# stands for all features.
ALL_METHODS = ["all", *POPULARITY.methods, *POPULARITY.other_list_names]
METHODS_EVALUATED = {
    "every": ALL_METHODS,
    "published": ["all", "paper"],
    "added": [method for method in ALL_METHODS if method not in ("all", "paper")],
}
HAS_PAPER_TABLE = "paper" in POPULARITY.methods and "paper" in POPULARITY.protocols

# Without undersampling, a job holds all training rows in memory, and SMOTE nearly doubles them.
BALANCING = CONFIG.evaluation.balancing
EVALUATION_MB_PER_GB = {"undersample": 180, "none": 2500, "weights": 2500, "smote": 6000}[BALANCING]

# For each classifier, each batch lists the repeats that one job runs. On large data, a slow
# classifier's repeats are divided, or many cores would end up waiting for its jobs.
REPEATS_PER_SLOW_JOB = 5 if RAW_MB > 1500 else None
REPEAT_BATCHES = {
    str(classifier): CONFIG.evaluation.batches(
        None if is_small(classifier) else REPEATS_PER_SLOW_JOB
    )
    for classifier in POPULARITY.classifiers
}
# A job's time limit grows with its datasets, and with every four of its repeats.
EVALUATION_SCALE = len(DATASETS) * math.ceil(len(CONFIG.evaluation.batches()[0]) / 4)


include: "../functions/popularity.smk"


rule evaluate:
    """Train one classifier on each list of features, and test it on one fold of some repeats."""
    input:
        datasets=DATASET_DEFINITIONS,
        splits=SPLITS,
        lists=lambda w: VOTED_LISTS if w.methods == "published" else ALL_LISTS,
        after=KERNEL,
        recipe=stage(
            "studies.popularity.evaluation.evaluate",
            uses=lambda w: modules_of(evaluated_classifier(w)),
        ),
    output:
        scores=f"{PARTS}/evaluate/{{classifier}}/{{protocol}}-{{methods}}-{{fold}}-{{batch}}.parquet",
    log:
        f"{LOGS}/evaluate/{{classifier}}/{{protocol}}-{{methods}}-{{fold}}-{{batch}}.log",
    priority: lambda w: longest_first(evaluated_classifier(w))
    conda:
        ENVIRONMENT
    resources:
        **needs(
            mb=700,
            minutes=10 + 10 * EVALUATION_SCALE,
            mb_per_gb=EVALUATION_MB_PER_GB,
            minutes_per_gb=EVALUATION_SCALE * (1 if BALANCING == "undersample" else 30),
        ),
    params:
        classifier=lambda w: evaluated_classifier(w).as_setting(),
        methods=lambda w: METHODS_EVALUATED[w.methods],
        nested_lists=nested_list_names,
        fold="{fold}",
        repeats=lambda w: REPEAT_BATCHES[w.classifier][int(w.batch)],
        seed=SEED,
        max_rows=MAX_ROWS,
        false_alarms=POPULARITY.false_alarms,
        balancing=BALANCING,
    shell:
        RUN_STAGE


rule evaluation:
    """Collect the scores of all folds, and test each list against all features."""
    input:
        scores=all_score_files(),
        groups=DATASET_GROUPS,
        recipe=stage("studies.popularity.comparison.publish_evaluation"),
    output:
        **tidy_results("popularity", "evaluation", "comparison", "baseline_comparison"),
        **tidy_results("popularity", "roc", "precision_recall"),
    log:
        f"{LOGS}/evaluation.log",
    localrule: True
    conda:
        ENVIRONMENT
    resources:
        **SMALL_JOB,
    params:
        folds=FOLDS,
        baselines=POPULARITY.baselines,
    shell:
        RUN_STAGE


SCORE_RESULTS += rules.evaluation.output


if HAS_NESTED and HAS_SHORTLIST:

    rule curve:
        """Measure AUC against the number of features, for the shortlist and for random lists."""
        input:
            pools=POOLS,
            splits=NESTED_SPLITS,
            elimination_orders=ELIMINATION_ORDERS,
            after=KERNEL,
            recipe=stage("studies.popularity.curve.auc_by_size", uses=modules_of("lightgbm")),
        output:
            **tidy_results("popularity", "curve"),
        log:
            f"{LOGS}/curve.log",
        conda:
            ENVIRONMENT
        resources:
            **NEEDS_FOR_ALL_DATASETS,
        shell:
            RUN_STAGE

    SCORE_RESULTS += rules.curve.output
