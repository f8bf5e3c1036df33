# How well each list detects, and what the detectors really learned.

SCORING = {"datasets": DEFINED, "lists": LISTS, "kernel": KERNEL}
DETECTOR = {
    "uses": learners("lightgbm", "random_forest"),
    "lead": ListName.loosest(POPULARITY.lead_method, FST_A, DS_A),
    "settings": {"reading": READING, "false_alarms": POPULARITY.false_alarms}
    | {"max_rows": CONFIG.evaluation.max_rows, "seed": SEED},
}
DETECTING = needs(mb=900, minutes=20, mb_per_gb=100, minutes_per_gb=1)
DETECTOR_JOBS = min(SPREAD, FOLDS)
# The tables of the detector's cross-validation, by the names that `save_detector` has for them.
TESTS = {
    "model_folds": "detector",
    "rule_folds": "rule",
    "named": "names",
    "periods": "false_alerts",
}
# The repeats of each job. The paper keeps four classifiers small, and any other needs more jobs.
SLOW_REPEATS = 3 if SPREAD > 1 else 5
REPEATS = {
    str(own): CONFIG.evaluation.batches(None if is_small(own) else SLOW_REPEATS)
    for own in POPULARITY.classifiers
}


localrules:
    evaluation,


use rule stage as evaluate with:
    input:
        **stage(
            "studies.popularity.evaluation.evaluate",
            SCORING | {"splits": SPLITS},
            **one_of(POPULARITY.classifiers, "classifier"),
            nested=[
                ListName.loosest(method, FST_A, DS_A)
                for method in (*POPULARITY.methods, *POPULARITY.others)
            ],
            repeats=lambda w: REPEATS[w.classifier][int(w.batch)],
            seed=SEED,
            max_rows=CONFIG.evaluation.max_rows,
            false_alarms=POPULARITY.false_alarms,
        ),
    output:
        scores=f"{PARTS}/evaluate/{{classifier}}/{{protocol}}-{{fold}}-{{batch}}.parquet",
    log:
        f"{LOGS}/evaluate/{{classifier}}/{{protocol}}-{{fold}}-{{batch}}.log",
    resources:
        **needs(700, 10 + 10 * len(DATASETS), mb_per_gb=180, minutes_per_gb=len(DATASETS)),


EVALUATED = [
    file
    for classifier, batches in REPEATS.items()
    for file in expand(
        rules.evaluate.output,
        classifier=classifier,
        fold=range(FOLDS),
        batch=range(len(batches)),
        protocol=POPULARITY.protocols,
    )
]


use rule stage as evaluation with:
    input:
        **stage(
            "studies.popularity.comparison.publish_evaluation",
            {"scores": EVALUATED, "groups": GROUPS},
            folds=FOLDS,
            baselines=POPULARITY.baselines,
        ),
    output:
        **tidy(
            "popularity",
            "evaluation",
            "comparison",
            "baseline_comparison",
            "roc",
            "precision_recall",
        ),
    log:
        f"{LOGS}/evaluation.log",


use rule stage as curve with:
    input:
        **stage(
            "studies.popularity.curve.curve",
            {"pools": POOLS, "splits": NESTED_SPLITS, "candidates": CANDIDATES, "kernel": KERNEL},
            uses=learners("lightgbm"),
        ),
    output:
        **tidy("popularity", "curve"),
    log:
        f"{LOGS}/curve.log",
    resources:
        **SELECTING_FOR_ALL,


use rule stage as detector_folds with:
    input:
        **stage(
            "studies.popularity.detector_tests.cross_validated",
            SCORING | {"splits": expand(SPLITS, protocol=POPULARITY.lead_protocol)},
            **DETECTOR,
            batches=DETECTOR_JOBS,
        ),
    output:
        **{name: f"{PARTS}/detector_folds/{name}-{{batch}}.parquet" for name in TESTS.values()},
    log:
        f"{LOGS}/detector_folds/{{batch}}.log",
    resources:
        **DETECTING,


use rule stage as detector with:
    input:
        **stage(
            "studies.popularity.saving.save_detector",
            SCORING
            | {
                key: expand(rules.detector_folds.output[name], batch=range(DETECTOR_JOBS))
                for key, name in TESTS.items()
            },
            **DETECTOR,
        ),
    output:
        **tidy("popularity", "rule_text", *TESTS.values()),
    log:
        f"{LOGS}/detector.log",
    resources:
        **DETECTING,


use rule stage as held_out with:
    input:
        **stage(
            "studies.popularity.detector_tests.held_out",
            SCORING,
            others=POPULARITY.others,
            **DETECTOR,
        ),
    output:
        **tidy("popularity", "held_out", "held_out_repeats", "drift"),
    log:
        f"{LOGS}/held_out.log",
    resources:
        **DETECTING,


use rule stage as oddities with:
    input:
        **stage("studies.popularity.oddities.oddities", {"datasets": DEFINED, "pools": POOLS}),
    output:
        **tidy("popularity", "duplicates", "giveaways", "directions"),
    log:
        f"{LOGS}/oddities.log",
    resources:
        **needs(mb=600 + 30 * len(DATASETS), minutes=10, mb_per_gb=100, minutes_per_gb=1),


use rule stage as controls with:
    input:
        **stage(
            "studies.popularity.controls.controls",
            SCORING | {"pools": POOLS, "splits": NESTED_SPLITS, "candidates": CANDIDATES},
            uses=learners("lightgbm"),
            ds_a=DS_A[0],
            size=POPULARITY.shortlist_size,
        ),
    output:
        **tidy("popularity", "controls", "placebo", "unseen", "traits"),
    log:
        f"{LOGS}/controls.log",
    resources:
        **SELECTING_FOR_ALL,
