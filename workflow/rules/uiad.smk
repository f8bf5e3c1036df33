# UIAD.

UIAD, RUNS = CONFIG.uiad, range(CONFIG.uiad.runs)
TRAFFIC = {"traffic": f"{PARTS}/uiad/traffic"}
# The input's size for memory estimates: about ten labels of max_rows rows, at 400 bytes a row.
UIAD_MB = min(RAW_MB, 10 * UIAD.max_rows * 400 / 1e6)
UIAD_NEEDS = needs(mb=1000, minutes=30, mb_per_gb=15_000, minutes_per_gb=1500, size=UIAD_MB)


localrules:
    uiad_results,
    uiad_section,


use rule stage as uiad_traffic with:
    input:
        **stage(
            "studies.uiad.traffic.gather",
            {"store": STORE, "parts": FILES + TEST_FILES},
            normal=NORMAL,
            max_rows=UIAD.max_rows,
            seed=SEED,
            **CONFIG.data.model_dump(include={"format", "size", "sender"}),
        ),
    output:
        traffic=directory(TRAFFIC["traffic"]),
    log:
        f"{LOGS}/uiad_traffic.log",
    resources:
        **needs(mb=2000, minutes=10, mb_per_gb=150, minutes_per_gb=2),


use rule stage as uiad_hybrid with:
    input:
        **stage("studies.uiad.hybrid.hybrid", TRAFFIC, uses=learners("random_forest"), seed=SEED),
    output:
        features=f"{PARTS}/uiad/{{run}}/features.parquet",
    log:
        f"{LOGS}/uiad_hybrid/{{run}}.log",
    resources:
        **UIAD_NEEDS,


use rule stage as uiad_experiment with:
    input:
        **stage(
            "studies.uiad.experiments.experiment",
            TRAFFIC | {"store": STORE, "selected": rules.uiad_hybrid.output},
            uses=learners("random_forest", "logitboost"),
            reading=READING,
            false_alarms=UIAD.false_alarms,
            seed=SEED,
        ),
    output:
        counts=f"{PARTS}/uiad/{{run}}/counts.parquet",
        choices=f"{PARTS}/uiad/{{run}}/choices.parquet",
    log:
        f"{LOGS}/uiad_experiment/{{run}}.log",
    resources:
        **UIAD_NEEDS,


use rule stage as uiad_baseline with:
    input:
        **stage(
            "studies.uiad.baselines.baseline",
            TRAFFIC,
            **one_of(UIAD.classifiers, "model"),
            runs=UIAD.runs,
            seed=SEED,
        ),
    output:
        counts=f"{PARTS}/uiad/baselines/{{model}}.counts.parquet",
    log:
        f"{LOGS}/uiad_baseline/{{model}}.log",
    resources:
        **UIAD_NEEDS,


UIAD_PARTS = {
    "counts": expand(rules.uiad_experiment.output.counts, run=RUNS)
    + expand(rules.uiad_baseline.output, model=UIAD.classifiers),
    "selected": expand(rules.uiad_hybrid.output, run=RUNS),
    "chosen": expand(rules.uiad_experiment.output.choices, run=RUNS),
}


use rule stage as uiad_results with:
    input:
        **stage("studies.uiad.results.publish_results", UIAD_PARTS),
    output:
        **tidy("uiad", "runs", "evaluation", "attacks", "features", "choices"),
    log:
        f"{LOGS}/uiad_results.log",


use rule stage as uiad_section with:
    input:
        **stage(
            "studies.uiad.findings.section",
            TRAFFIC | {"tidy": rules.uiad_results.output},
            results=results("uiad"),
        ),
    output:
        section=section("uiad"),
    log:
        f"{LOGS}/uiad_section.log",
    resources:
        **needs(mb=600, minutes=10, mb_per_gb=3000, size=UIAD_MB),
