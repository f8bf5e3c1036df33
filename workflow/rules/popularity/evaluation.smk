# How well each list detects.


rule evaluate:
    """Cross-validate one classifier on one fold, with every list."""
    input:
        store=STORE,
        kernel=KERNEL,
        folds=expand(FOLDS, protocol=POPULARITY.protocols),
        lists=LISTS,
    output:
        scores=f"{PARTS}/evaluate/{{classifier}}/{{fold}}-{{batch}}.parquet",
    log:
        f"{LOGS}/evaluate/{{classifier}}/{{fold}}-{{batch}}.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        **needs(
            mb=700, minutes=10 + 10 * len(DATASETS), mb_per_gb=180, minutes_per_gb=len(DATASETS)
        ),
    params:
        **step(
            "popularity/evaluate",
            uses=lambda w: learners(w.classifier),
            classifier=lambda w: w.classifier,
            fold=lambda w: int(w.fold),
            repeats=lambda w: BATCHES[int(w.batch)],
            **LEVELS,
            **SAMPLING,
            **LABELS,
        ),
    shell:
        RUN


rule evaluation:
    """Publish every model's scores, and test each list against all features."""
    input:
        parts=expand(
            rules.evaluate.output.scores,
            classifier=POPULARITY.classifiers,
            fold=range(CONFIG.evaluation.folds),
            batch=range(len(BATCHES)),
        ),
    output:
        evaluation=f"{TIDY}/evaluation.parquet",
        comparison=f"{TIDY}/comparison.parquet",
    log:
        f"{LOGS}/evaluation.log",
    localrule: True
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        **SMALL,
    params:
        **step("popularity/evaluation", folds=CONFIG.evaluation.folds),
    shell:
        RUN


rule curve:
    """Trace AUC against the number of features."""
    input:
        **SAMPLED,
        kernel=KERNEL,
        candidates=CANDIDATES,
    output:
        curve=f"{TIDY}/curve.parquet",
    log:
        f"{LOGS}/curve.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        **SELECTING_FOR_ALL,
    params:
        **step(
            "popularity/curve",
            uses=learners("lightgbm"),
            sampling=ALL_DATASETS,
            folds=CONFIG.evaluation.folds,
        ),
    shell:
        RUN


rule detector:
    """Save a detector on the leading list."""
    input:
        store=STORE,
        lists=LISTS,
    output:
        detector=f"{TIDY}/detector.npz",
    log:
        f"{LOGS}/detector.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        **needs(mb=800, minutes=10, mb_per_gb=60),
    params:
        **step(
            "popularity/detector",
            uses=learners("lightgbm"),
            name=LEAD_LIST,
            labels=LABELS,
            data=READING,
            false_alarms=POPULARITY.false_alarms,
            **SAMPLING,
        ),
    shell:
        RUN


PRODUCTS.append(rules.detector.output.detector)
