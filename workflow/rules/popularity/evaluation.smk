# How well each list of features detects the attacks.

# The methods whose lists a job evaluates, by the wildcard `methods`. The method `all` is all features.
# The paper's lists have jobs of their own under its protocol, so its tables need no shortlist.
ALL_METHODS = ["all", *POPULARITY.methods, *POPULARITY.others]
METHODS_EVALUATED = {
    "every": ALL_METHODS,
    "published": ["all", "paper"],
    "added": [method for method in ALL_METHODS if method not in ("all", "paper")],
}
HAS_PAPER_TABLE = "paper" in POPULARITY.methods and "paper" in POPULARITY.protocols
METHODS_BY_PROTOCOL = {protocol: ["every"] for protocol in POPULARITY.protocols}
if HAS_PAPER_TABLE:
    METHODS_BY_PROTOCOL["paper"] = [key for key in ("published", "added") if METHODS_EVALUATED[key]]

# The repeats of each job. The paper's four small classifiers are quick enough to do all repeats in
# one job. Any other classifier shares them among several.
SLOW_REPEATS = 3 if BATCHES > 1 else 5
REPEATS = {
    str(classifier): CONFIG.evaluation.batches(None if is_small(classifier) else SLOW_REPEATS)
    for classifier in POPULARITY.classifiers
}


rule evaluate:
    """Train one classifier on each list of features, and test it on one fold of some repeats."""
    input:
        datasets=DATASET_DEFINITIONS,
        splits=expand(SPLITS, protocol="{protocol}"),
        lists=lambda w: VOTED_LISTS if w.methods == "published" else ALL_LISTS,
        after=KERNEL,
        recipe=stage(
            "studies.popularity.evaluation.evaluate",
            uses=lambda w: modules_of(definition(POPULARITY.classifiers, w.classifier)),
        ),
    output:
        scores=f"{PARTS}/evaluate/{{classifier}}/{{protocol}}-{{methods}}-{{fold}}-{{batch}}.parquet",
    log:
        f"{LOGS}/evaluate/{{classifier}}/{{protocol}}-{{methods}}-{{fold}}-{{batch}}.log",
    conda:
        ENVIRONMENT
    resources:
        **needs(
            mb=700, minutes=10 + 10 * len(DATASETS), mb_per_gb=180, minutes_per_gb=len(DATASETS)
        ),
    params:
        classifier=lambda w: definition(POPULARITY.classifiers, w.classifier).as_setting(),
        methods=lambda w: METHODS_EVALUATED[w.methods],
        nested_lists=lambda w: [
            ListName.loosest(method, FST_A, DS_A)
            for method in METHODS_EVALUATED[w.methods]
            if method != "all"
        ],
        fold="{fold}",
        repeats=lambda w: REPEATS[w.classifier][int(w.batch)],
        seed=SEED,
        max_rows=MAX_ROWS,
        false_alarms=POPULARITY.false_alarms,
    shell:
        RUN_STAGE


# The outputs of `evaluate`, by protocol and by the wildcard `methods`.
SCORES = {
    (protocol, methods): [
        rules.evaluate.output.scores.format(
            classifier=classifier, protocol=protocol, methods=methods, fold=fold, batch=batch
        )
        for classifier, batches in REPEATS.items()
        for fold in range(FOLDS)
        for batch in range(len(batches))
    ]
    for protocol in POPULARITY.protocols
    for methods in METHODS_BY_PROTOCOL[protocol]
}


rule evaluation:
    """Collect the scores of all folds, and test each list against all features."""
    input:
        scores=[path for paths in SCORES.values() for path in paths],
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
            candidates=SHORTLISTS,
            after=KERNEL,
            recipe=stage("studies.popularity.curve.curve", uses=modules_of("lightgbm")),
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
