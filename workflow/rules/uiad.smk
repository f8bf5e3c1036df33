# UIAD: detect new attacks with a profile of normal traffic, followed by a classifier.

from featpop.studies.uiad.deliverables import DELIVERABLES as UIAD_FILES

UIAD = CONFIG.uiad
UIAD_RUNS = range(UIAD.runs)
# Memory and time grow with the size of the rows as text. The estimate assumes ten labels, each with
# max_rows rows of 400 bytes.
UIAD_MB = min(RAW_MB, 10 * UIAD.max_rows * 400 / 1e6)
UIAD_NEEDS = needs(mb=1000, minutes=30, mb_per_gb=15_000, minutes_per_gb=1500, input_mb=UIAD_MB)


rule uiad_traffic:
    """Draw the training and test rows of the UIAD study."""
    input:
        store=STORE,
        ingested_files=TRAINING_FILES + TEST_FILES,
        recipe=stage("studies.uiad.traffic.gather_traffic"),
    output:
        traffic=directory(f"{PARTS}/uiad/traffic"),
    log:
        f"{LOGS}/uiad_traffic.log",
    conda:
        ENVIRONMENT
    resources:
        **needs(mb=2000, minutes=10, mb_per_gb=150, minutes_per_gb=2),
    params:
        normal=NORMAL_LABELS,
        format_name=lambda w: CONFIG.data.format,
        size=lambda w: CONFIG.data.size,
        sender=lambda w: CONFIG.data.sender,
        max_rows=UIAD.max_rows,
        seed=SEED,
    shell:
        RUN_STAGE


rule uiad_hybrid:
    """Select features with a filter and then a wrapper, in one run."""
    input:
        traffic=rules.uiad_traffic.output.traffic,
        recipe=stage("studies.uiad.hybrid.select_for_run", uses=modules_of("random_forest")),
    output:
        features=f"{PARTS}/uiad/{{run}}/features.parquet",
    log:
        f"{LOGS}/uiad_hybrid/{{run}}.log",
    conda:
        ENVIRONMENT
    resources:
        **UIAD_NEEDS,
    params:
        run="{run}",
        seed=SEED,
    shell:
        RUN_STAGE


rule uiad_experiment:
    """Train and test both stages of UIAD, in one run."""
    input:
        traffic=rules.uiad_traffic.output.traffic,
        store=STORE,
        selection=rules.uiad_hybrid.output,
        recipe=stage(
            "studies.uiad.experiments.run_experiment",
            uses=modules_of("random_forest", "logitboost"),
        ),
    output:
        counts=f"{PARTS}/uiad/{{run}}/counts.parquet",
        choices=f"{PARTS}/uiad/{{run}}/choices.parquet",
        detector=f"{PARTS}/uiad/{{run}}/detector.npz",
    log:
        f"{LOGS}/uiad_experiment/{{run}}.log",
    conda:
        ENVIRONMENT
    resources:
        **UIAD_NEEDS,
    params:
        read_settings=READ_SETTINGS,
        false_alarms=UIAD.false_alarms,
        run="{run}",
        seed=SEED,
    shell:
        RUN_STAGE


rule uiad_baseline:
    """Train and test one baseline classifier of the UIAD study, in every run."""
    input:
        traffic=rules.uiad_traffic.output.traffic,
        recipe=stage(
            "studies.uiad.baselines.evaluate_baseline",
            uses=lambda w: modules_of(definition(UIAD.classifiers, w.classifier)),
        ),
    output:
        counts=f"{PARTS}/uiad/baselines/{{classifier}}.counts.parquet",
    log:
        f"{LOGS}/uiad_baseline/{{classifier}}.log",
    conda:
        ENVIRONMENT
    resources:
        **UIAD_NEEDS,
    params:
        classifier=lambda w: definition(UIAD.classifiers, w.classifier).as_setting(),
        runs=UIAD.runs,
        seed=SEED,
    shell:
        RUN_STAGE


rule uiad_detector:
    """Publish the model of the first run as the UIAD detector."""
    input:
        source=expand(rules.uiad_experiment.output.detector, run=0),
        recipe=stage("workflow.jobs.copying.copy_file"),
    output:
        detector=f"{OUT}/uiad/detector.npz",
    log:
        f"{LOGS}/uiad_detector.log",
    localrule: True
    conda:
        ENVIRONMENT
    resources:
        **SMALL_JOB,
    shell:
        RUN_STAGE


rule uiad_results:
    """Collect the verdicts of UIAD and its baselines, and compute their rates."""
    input:
        counts=[
            *expand(rules.uiad_experiment.output.counts, run=UIAD_RUNS),
            *expand(rules.uiad_baseline.output, classifier=UIAD.classifiers),
        ],
        selections=expand(rules.uiad_hybrid.output, run=UIAD_RUNS),
        all_choices=expand(rules.uiad_experiment.output.choices, run=UIAD_RUNS),
        recipe=stage("studies.uiad.results.collect_results"),
    output:
        **tidy_results("uiad", "runs", "evaluation", "attacks", "features", "choices"),
    log:
        f"{LOGS}/uiad_results.log",
    localrule: True
    conda:
        ENVIRONMENT
    resources:
        **SMALL_JOB,
    shell:
        RUN_STAGE


rule uiad_section:
    """Write the answer, tables and figures of the UIAD study."""
    input:
        results=rules.uiad_results.output,
        traffic=rules.uiad_traffic.output.traffic,
        recipe=stage("studies.uiad.findings.section"),
    output:
        section=f"{PARTS}/uiad-section.json",
        files=declared_files(UIAD_FILES),
    log:
        f"{LOGS}/uiad_section.log",
    localrule: True
    conda:
        ENVIRONMENT
    resources:
        **needs(mb=600, minutes=10, mb_per_gb=3000, input_mb=UIAD_MB),
    params:
        results=results_of("uiad"),
        deliverables=asdict(UIAD_FILES),
    shell:
        RUN_STAGE


SECTIONS += [rules.uiad_section.output.section]
RESULT_FILES += result_files_of(rules.uiad_detector, rules.uiad_results, rules.uiad_section)


rule uiad_reproduction:
    """Test the claims of the UIAD paper, if the input comes from its data."""
    input:
        results=rules.uiad_results.output,
        recipe=reproduction_stage("uiad", "studies.uiad.reproduction.reproduce"),
    output:
        **reproduction_outputs("uiad"),
    log:
        f"{LOGS}/uiad_reproduction.log",
    localrule: True
    conda:
        ENVIRONMENT
    resources:
        **SMALL_JOB,
    params:
        results=results_of("uiad"),
    shell:
        RUN_STAGE


add_reproduction("uiad")
