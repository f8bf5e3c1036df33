# The undersampling study: train each classifier at each class ratio, and compare the scores.

from featpop.studies.sampling import deliverables as sampling_deliverables
from featpop.studies.sampling.cost import estimate_resources

SAMPLING = CONFIG.sampling
# Each ratio by its wildcard, which goes into paths and so has no colon.
RATIOS = {ratio.replace(":", "-to-"): ratio for ratio in SAMPLING.ratios}
SAMPLING_SPLITS = expand(SPLITS, protocol=SAMPLING.protocol)
# Each batch lists the repeats that one job runs.
SAMPLING_BATCHES = CONFIG.evaluation.batches()
SAMPLING_FILES = sampling_deliverables.deliverables(CONFIG.datasets)


include: "functions/sampling.smk"


rule sampling_reach:
    """Count the training rows of each class, to find which ratios undersampling can reach."""
    input:
        datasets=DATASET_DEFINITIONS,
        splits=SAMPLING_SPLITS,
        recipe=stage("studies.sampling.reach.count_training_rows"),
    output:
        sizes=f"{PARTS}/sampling/reach.json",
    log:
        f"{LOGS}/sampling_reach.log",
    conda:
        ENVIRONMENT
    resources:
        **needs(mb=400, minutes=10, mb_per_gb=100),
    shell:
        RUN_STAGE


rule sampling_evaluate:
    """Train one classifier at one class ratio, and test it on one fold of some repeats."""
    input:
        datasets=DATASET_DEFINITIONS,
        splits=SAMPLING_SPLITS,
        sizes=rules.sampling_reach.output.sizes,
        after=KERNEL,
        recipe=stage(
            "studies.sampling.evaluation.evaluate",
            uses=lambda w: modules_of(definition(SAMPLING.classifiers, w.classifier)),
        ),
    output:
        scores=f"{PARTS}/sampling/{{classifier}}/{{ratio}}/{{fold}}-{{batch}}.parquet",
    log:
        f"{LOGS}/sampling_evaluate/{{classifier}}/{{ratio}}/{{fold}}-{{batch}}.log",
    conda:
        ENVIRONMENT
    resources:
        **needs_estimated_from("sizes", sampling_job_resources),
    params:
        classifier=lambda w: definition(SAMPLING.classifiers, w.classifier).as_setting(),
        ratio=lambda w: RATIOS[w.ratio],
        fold="{fold}",
        repeats=lambda w: SAMPLING_BATCHES[int(w.batch)],
        seed=SEED,
    shell:
        RUN_STAGE


rule sampling_statistics:
    """Collect the scores, and test the effects of the ratio and the classifier."""
    input:
        sizes=rules.sampling_reach.output.sizes,
        groups=DATASET_GROUPS,
        scores=expand(
            rules.sampling_evaluate.output,
            fold=range(FOLDS),
            batch=range(len(SAMPLING_BATCHES)),
            classifier=SAMPLING.classifiers,
            ratio=RATIOS,
        ),
        recipe=stage("studies.sampling.statistics.analyse_scores"),
    output:
        **tidy_results("sampling", "ratios", "evaluation", "anova", "tukey", "comparison"),
    log:
        f"{LOGS}/sampling_statistics.log",
    localrule: True
    conda:
        ENVIRONMENT
    resources:
        **SMALL_JOB,
    params:
        ratio_names=SAMPLING.ratios,
        folds=FOLDS,
    shell:
        RUN_STAGE


rule sampling_section:
    """Write the answer, tables and figures of the undersampling study."""
    input:
        results=[DATASET_SIZES, *rules.sampling_statistics.output],
        recipe=stage(
            "studies.sampling.findings.section", optional_files=optional_tables(SAMPLING_FILES)
        ),
    output:
        section=f"{PARTS}/sampling-section.json",
        files=declared_files(SAMPLING_FILES),
        optional_archive=f"{PARTS}/sampling.zip",
    log:
        f"{LOGS}/sampling_section.log",
    localrule: True
    conda:
        ENVIRONMENT
    resources:
        **SMALL_JOB,
    params:
        results=results_of("sampling"),
        deliverables=asdict(SAMPLING_FILES),
    shell:
        RUN_STAGE


SECTIONS += [rules.sampling_section.output.section]
RESULT_FILES += [DATASET_SIZES, DATASET_GROUPS]
RESULT_FILES += result_files_of(rules.sampling_statistics, rules.sampling_section)
OPTIONAL_FILES |= dict.fromkeys(
    optional_tables(SAMPLING_FILES), rules.sampling_section.output.optional_archive
)


rule sampling_reproduction:
    """Test the claims of the undersampling paper, if the input comes from its data."""
    input:
        results=[DATASET_SIZES, *rules.sampling_statistics.output],
        store=STORE,
        recipe=reproduction_stage("sampling", "studies.sampling.reproduction.reproduce"),
    output:
        **reproduction_outputs("sampling"),
    log:
        f"{LOGS}/sampling_reproduction.log",
    localrule: True
    conda:
        ENVIRONMENT
    resources:
        **SMALL_JOB,
    params:
        results=results_of("sampling"),
    shell:
        RUN_STAGE


add_reproduction("sampling")
