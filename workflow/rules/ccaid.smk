# CCAID: select features with three rankers, then detect attacks and name their category.

from featpop.studies.ccaid import FEATURE_SETS
from featpop.studies.ccaid import deliverables as ccaid_deliverables

CCAID = CONFIG.ccaid
# The report leads with the first split, and that split's detector is saved.
CCAID_SPLITS = ["official", "paper"] if TEST_FILES else ["paper"]
CCAID_FILES = ccaid_deliverables.deliverables(CCAID_SPLITS)
# The normal rows and each dataset get up to max_rows from the files, and again from the test files.
CCAID_MAX_ROWS = (len(DATASETS) + 1) * CCAID.max_rows * 2
# Memory and time grow with the size of those rows as text, which is about 400 bytes each.
CCAID_MB = min(RAW_MB, CCAID_MAX_ROWS * 400 / 1e6)
CCAID_NEEDS = needs(mb=1500, minutes=30, mb_per_gb=10_000, minutes_per_gb=600, input_mb=CCAID_MB)


rule ccaid_select:
    """Split the rows, and select features on the training rows with the paper's HEFSM."""
    input:
        datasets=DATASET_DEFINITIONS,
        recipe=stage(
            "studies.ccaid.hefsm.split_and_select", uses=modules_of("random_forest", "adaboost")
        ),
    output:
        rows=f"{PARTS}/ccaid/{{split}}/rows.parquet",
        rankings=f"{PARTS}/ccaid/{{split}}/rankings.parquet",
    log:
        f"{LOGS}/ccaid_select/{{split}}.log",
    conda:
        ENVIRONMENT
    resources:
        **CCAID_NEEDS,
    params:
        split="{split}",
        max_rows=CCAID.max_rows,
        forest_ranking=CCAID.forest,
        top_n=CCAID.top_n,
        seed=SEED,
    shell:
        RUN_STAGE


rule ccaid_baseline:
    """Train and test one baseline classifier, on all features and on the selected ones."""
    input:
        store=STORE,
        rows=rules.ccaid_select.output.rows,
        rankings=rules.ccaid_select.output.rankings,
        recipe=stage(
            "studies.ccaid.baselines.evaluate_baseline",
            uses=lambda w: modules_of(definition(CCAID.classifiers, w.classifier)),
        ),
    output:
        counts=f"{PARTS}/ccaid/{{split}}/baselines/{{classifier}}.parquet",
    log:
        f"{LOGS}/ccaid_baseline/{{split}}/{{classifier}}.log",
    conda:
        ENVIRONMENT
    resources:
        **CCAID_NEEDS,
    params:
        classifier=lambda w: definition(CCAID.classifiers, w.classifier).as_setting(),
        seed=SEED,
    shell:
        RUN_STAGE


rule ccaid_engines:
    """Train and test the binary and the multi-class engine, on all or on the selected features."""
    input:
        store=STORE,
        rows=rules.ccaid_select.output.rows,
        rankings=rules.ccaid_select.output.rankings,
        recipe=stage(
            "studies.ccaid.experiments.evaluate_engines", uses=modules_of("knn", "random_forest")
        ),
    output:
        counts=f"{PARTS}/ccaid/{{split}}/engines/{{features}}/counts.parquet",
        verdicts=f"{PARTS}/ccaid/{{split}}/engines/{{features}}/verdicts.parquet",
        detector=f"{PARTS}/ccaid/{{split}}/engines/{{features}}/detector.npz",
    log:
        f"{LOGS}/ccaid_engines/{{split}}/{{features}}.log",
    conda:
        ENVIRONMENT
    resources:
        **CCAID_NEEDS,
    params:
        feature_set="{features}",
        read_settings=READ_SETTINGS,
        bags=CCAID.bags,
        seed=SEED,
    shell:
        RUN_STAGE


rule ccaid_validate:
    """Cross-validate both engines within the validation rows of the paper's split."""
    input:
        store=STORE,
        rows=rules.ccaid_select.output.rows,
        rankings=rules.ccaid_select.output.rankings,
        recipe=stage(
            "studies.ccaid.experiments.validate_engines", uses=modules_of("knn", "random_forest")
        ),
    output:
        validation=f"{PARTS}/ccaid/{{split}}/validation/{{features}}.parquet",
    log:
        f"{LOGS}/ccaid_validate/{{split}}/{{features}}.log",
    conda:
        ENVIRONMENT
    resources:
        **CCAID_NEEDS,
    params:
        feature_set="{features}",
        folds=CCAID.validation_folds,
        read_settings=READ_SETTINGS,
        bags=CCAID.bags,
        seed=SEED,
    shell:
        RUN_STAGE


rule ccaid_detector:
    """Publish the engines that were trained on the selected features as the CCAID detector."""
    input:
        source=expand(
            rules.ccaid_engines.output.detector, split=CCAID_SPLITS[0], features="selected"
        ),
        recipe=stage("workflow.jobs.copying.copy_file"),
    output:
        detector=f"{OUT}/ccaid/detector.npz",
    log:
        f"{LOGS}/ccaid_detector.log",
    localrule: True
    conda:
        ENVIRONMENT
    resources:
        **SMALL_JOB,
    shell:
        RUN_STAGE


rule ccaid_results:
    """Collect the verdicts of the engines and the baselines, and compute their rates."""
    input:
        all_counts=[
            *expand(rules.ccaid_baseline.output, split=CCAID_SPLITS, classifier=CCAID.classifiers),
            *expand(rules.ccaid_engines.output.counts, split=CCAID_SPLITS, features=FEATURE_SETS),
        ],
        rows=expand(rules.ccaid_select.output.rows, split=CCAID_SPLITS),
        all_rankings=expand(rules.ccaid_select.output.rankings, split=CCAID_SPLITS),
        fold_accuracies=expand(rules.ccaid_validate.output, split="paper", features=FEATURE_SETS),
        detector_verdicts=expand(
            rules.ccaid_engines.output.verdicts, split=CCAID_SPLITS[0], features="selected"
        ),
        recipe=stage("studies.ccaid.results.collect_results"),
    output:
        **tidy_results("ccaid", "counts", "evaluation", "categories", "sizes", "rankings"),
        **tidy_results("ccaid", "validation", "verdicts"),
    log:
        f"{LOGS}/ccaid_results.log",
    localrule: True
    conda:
        ENVIRONMENT
    resources:
        **SMALL_JOB,
    shell:
        RUN_STAGE


rule ccaid_section:
    """Write the answer, tables and figures of the CCAID study."""
    input:
        results=rules.ccaid_results.output,
        recipe=stage("studies.ccaid.findings.section"),
    output:
        section=f"{PARTS}/ccaid-section.json",
        files=declared_files(CCAID_FILES),
    log:
        f"{LOGS}/ccaid_section.log",
    localrule: True
    conda:
        ENVIRONMENT
    resources:
        **SMALL_JOB,
    params:
        results=results_of("ccaid"),
        deliverables=asdict(CCAID_FILES),
    shell:
        RUN_STAGE


SECTIONS += [rules.ccaid_section.output.section]
RESULT_FILES += [DATASET_SIZES, DATASET_GROUPS]
RESULT_FILES += result_files_of(rules.ccaid_detector, rules.ccaid_results, rules.ccaid_section)


rule ccaid_reproduction:
    """Test the claims of the CCAID paper, if the input comes from its data."""
    input:
        results=rules.ccaid_results.output,
        recipe=reproduction_stage("ccaid", "studies.ccaid.reproduction.reproduce"),
    output:
        **reproduction_outputs("ccaid"),
    log:
        f"{LOGS}/ccaid_reproduction.log",
    localrule: True
    conda:
        ENVIRONMENT
    resources:
        **SMALL_JOB,
    params:
        results=results_of("ccaid"),
    shell:
        RUN_STAGE


add_reproduction("ccaid")
