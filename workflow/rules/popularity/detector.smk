# The detector that the study saves, and its tests.

LEADING_LIST = ListName.loosest(POPULARITY.lead_method, FST_A, DS_A)
DETECTOR_SETTINGS = {
    "read_settings": READ_SETTINGS,
    "false_alarms": POPULARITY.false_alarms,
    "max_rows": MAX_ROWS,
    "seed": SEED,
}
DETECTOR_FILES = [f"{OUT}/popularity/detector.npz", f"{OUT}/popularity/detector.attacks.npz"]
# The detector is LightGBM, and a random forest names the type of each attack that it flags.
DETECTOR_MODULES = modules_of("lightgbm", "random_forest")
DETECTOR_NEEDS = needs(mb=900, minutes=20, mb_per_gb=100, minutes_per_gb=1)


rule detector_folds:
    """Cross-validate the detector and its rule, on the folds of the first repeat."""
    input:
        datasets=DATASET_DEFINITIONS,
        lists=ALL_LISTS,
        splits=expand(SPLITS, protocol=POPULARITY.lead_protocol),
        after=KERNEL,
        recipe=stage(
            "studies.popularity.detector.validation.cross_validate_detector",
            uses=DETECTOR_MODULES,
        ),
    output:
        detector=f"{PARTS}/detector_folds/detector.parquet",
        rule=f"{PARTS}/detector_folds/rule.parquet",
        names=f"{PARTS}/detector_folds/names.parquet",
        false_alerts=f"{PARTS}/detector_folds/false_alerts.parquet",
    log:
        f"{LOGS}/detector_folds.log",
    priority: 2 * SLOW_JOB_PRIORITY
    conda:
        ENVIRONMENT
    resources:
        **DETECTOR_NEEDS,
    params:
        lead_list=LEADING_LIST,
        settings=DETECTOR_SETTINGS,
    shell:
        RUN_STAGE


rule detector:
    """Train the detector on all rows and save it, if the data allows one."""
    input:
        datasets=DATASET_DEFINITIONS,
        lists=ALL_LISTS,
        detector_scores=rules.detector_folds.output.detector,
        rule_scores=rules.detector_folds.output.rule,
        name_counts=rules.detector_folds.output.names,
        false_alert_counts=rules.detector_folds.output.false_alerts,
        after=KERNEL,
        recipe=stage(
            "studies.popularity.detector.saving.save_detector",
            uses=DETECTOR_MODULES,
            optional_files=DETECTOR_FILES,
        ),
    output:
        **tidy_results("popularity", "rule_text", "detector", "rule", "names", "false_alerts"),
        **tidy_results("popularity", "training_recall"),
        optional_archive=f"{PARTS}/detector_files.zip",
    log:
        f"{LOGS}/detector.log",
    conda:
        ENVIRONMENT
    resources:
        **DETECTOR_NEEDS,
    params:
        lead_list=LEADING_LIST,
        settings=DETECTOR_SETTINGS,
    shell:
        RUN_STAGE


OTHER_RESULTS += result_files_of(rules.detector)
OPTIONAL_FILES |= dict.fromkeys(DETECTOR_FILES, rules.detector.output.optional_archive)


if TEST_FILES:

    rule held_out:
        """Test the detector on the test files, and measure how far their traffic differs from training."""
        input:
            datasets=DATASET_DEFINITIONS,
            lists=ALL_LISTS,
            after=KERNEL,
            recipe=stage(
                "studies.popularity.detector.validation.validate_on_test_files",
                uses=DETECTOR_MODULES,
            ),
        output:
            **tidy_results("popularity", "held_out", "held_out_repeats", "drift"),
        log:
            f"{LOGS}/held_out.log",
        conda:
            ENVIRONMENT
        resources:
            **DETECTOR_NEEDS,
        params:
            lead_list=LEADING_LIST,
            other_list_names=POPULARITY.other_list_names,
            settings=DETECTOR_SETTINGS,
        shell:
            RUN_STAGE

    OTHER_RESULTS += rules.held_out.output
