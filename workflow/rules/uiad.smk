# UIAD.

UIAD = CONFIG.uiad
RUNS = range(UIAD.runs)
# As for some ten labels at their most rows, of 400 bytes as text.
UIAD_MB = min(RAW_MB, 10 * UIAD.max_rows * 400 / 1e6)
UIAD_NEEDS = needs(
    mb=1000, minutes=30, mb_per_gb=15_000, minutes_per_gb=1500, size=lambda w: UIAD_MB
)


rule uiad_traffic:
    """Gather the exact values of the training and test rows."""
    input:
        store=STORE,
        parts=INGESTED,
    output:
        traffic=directory(f"{PARTS}/uiad/traffic"),
    log:
        f"{LOGS}/uiad_traffic.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        **needs(mb=2000, minutes=10, mb_per_gb=150, minutes_per_gb=2),
    params:
        **step(
            "uiad/traffic",
            normal=LABELS["normal"],
            max_rows=UIAD.max_rows,
            seed=CONFIG.seed,
            **CONFIG.data.model_dump(include={"format", "size", "sender"}),
        ),
    shell:
        RUN


rule uiad_hybrid:
    """Select features with one seed."""
    input:
        traffic=rules.uiad_traffic.output.traffic,
    output:
        features=f"{PARTS}/uiad/{{run}}/features.parquet",
    log:
        f"{LOGS}/uiad_hybrid/{{run}}.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        **UIAD_NEEDS,
    params:
        **step(
            "uiad/hybrid",
            uses=learners("random_forest"),
            run=lambda w: int(w.run),
            seed=CONFIG.seed,
        ),
    shell:
        RUN


rule uiad_experiment:
    """Settle both stages on the training rows, and test them."""
    input:
        store=STORE,
        traffic=rules.uiad_traffic.output.traffic,
        features=rules.uiad_hybrid.output.features,
    output:
        counts=f"{PARTS}/uiad/{{run}}/counts.parquet",
        choices=f"{PARTS}/uiad/{{run}}/choices.parquet",
        detector=f"{PARTS}/uiad/{{run}}/detector.npz",
    log:
        f"{LOGS}/uiad_experiment/{{run}}.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        **UIAD_NEEDS,
    params:
        **step(
            "uiad/experiment",
            uses=learners("random_forest"),
            data=READING,
            false_alarms=UIAD.false_alarms,
            run=lambda w: int(w.run),
            seed=CONFIG.seed,
        ),
    shell:
        RUN


rule uiad_baseline:
    """Train and test one baseline with every seed."""
    input:
        traffic=rules.uiad_traffic.output.traffic,
    output:
        counts=f"{PARTS}/uiad/baselines/{{model}}.counts.parquet",
    log:
        f"{LOGS}/uiad_baseline/{{model}}.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        **UIAD_NEEDS,
    params:
        **step(
            "uiad/baseline",
            uses=lambda w: learners(w.model),
            model=lambda w: w.model,
            runs=UIAD.runs,
            seed=CONFIG.seed,
        ),
    shell:
        RUN


rule uiad_results:
    """Publish the tidy results, and the first run's detector."""
    input:
        counts=expand(rules.uiad_experiment.output.counts, run=RUNS)
        + expand(rules.uiad_baseline.output.counts, model=UIAD.classifiers),
        features=expand(rules.uiad_hybrid.output.features, run=RUNS),
        choices=expand(rules.uiad_experiment.output.choices, run=RUNS),
        detector=rules.uiad_experiment.output.detector.format(run=0),
    output:
        **tidy("uiad", "runs", "evaluation", "attacks", "features", "choices"),
        detector=f"{OUT}/uiad/detector.npz",
    log:
        f"{LOGS}/uiad_results.log",
    localrule: True
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        **SMALL,
    params:
        **step("uiad/results"),
    shell:
        RUN


rule uiad_section:
    """Write the study's answer, tables and figures."""
    input:
        traffic=rules.uiad_traffic.output.traffic,
        tidy=[file for file in rules.uiad_results.output if file.endswith(".parquet")],
    output:
        **presentation("uiad"),
    log:
        f"{LOGS}/uiad_section.log",
    localrule: True
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        **needs(mb=600, minutes=10, mb_per_gb=3000, size=lambda w: UIAD_MB),
    params:
        **step("uiad/section", config=config_for("uiad")),
    shell:
        RUN


SECTIONS.append(rules.uiad_section.output.section)
PRODUCTS.append(rules.uiad_results.output.detector)
