# CCAID.

from featpop.studies.ccaid import FEATURE_SETS

CCAID = CONFIG.ccaid
CCAID_SPLITS = ["official"] * bool(TEST_FILES) + ["paper"]  # the first leads
SELECTED = {name: f"{PARTS}/ccaid/{{split}}/{name}.parquet" for name in ("rows", "rankings")}
ENGINES = {
    "uses": learners("knn", "random_forest"),
    "reading": READING,
    "bags": CCAID.bags,
    "seed": SEED,
}
# A row takes about 400 bytes as text.
CCAID_MB = min(RAW_MB, (len(DATASETS) + 1) * CCAID.max_rows * 2 * 400 / 1e6)
CCAID_NEEDS = needs(mb=1500, minutes=30, mb_per_gb=10_000, minutes_per_gb=600, size=CCAID_MB)


localrules:
    ccaid_results,
    ccaid_section,


use rule stage as ccaid_select with:
    input:
        **stage(
            "studies.ccaid.hefsm.select",
            {"datasets": DEFINED},
            uses=learners("random_forest", "adaboost"),
            seed=SEED,
            **CCAID.model_dump(include={"max_rows", "forest", "top_n"}),
        ),
    output:
        **SELECTED,
    log:
        f"{LOGS}/ccaid_select/{{split}}.log",
    resources:
        **CCAID_NEEDS,


use rule stage as ccaid_baseline with:
    input:
        **stage(
            "studies.ccaid.baselines.baseline",
            SELECTED | {"store": STORE},
            **one_of(CCAID.classifiers, "classifier"),
            seed=SEED,
        ),
    output:
        counts=f"{PARTS}/ccaid/{{split}}/baselines/{{classifier}}.parquet",
    log:
        f"{LOGS}/ccaid_baseline/{{split}}/{{classifier}}.log",
    resources:
        **CCAID_NEEDS,


use rule stage as ccaid_engines with:
    input:
        **stage(
            "studies.ccaid.experiments.engines",
            SELECTED | {"store": STORE},
            publish=lambda w: (w.split, w.features) == (CCAID_SPLITS[0], "selected"),
            **ENGINES,
        ),
    output:
        counts=f"{PARTS}/ccaid/{{split}}/engines/{{features}}/counts.parquet",
        verdicts=f"{PARTS}/ccaid/{{split}}/engines/{{features}}/verdicts.parquet",
    log:
        f"{LOGS}/ccaid_engines/{{split}}/{{features}}.log",
    resources:
        **CCAID_NEEDS,


use rule stage as ccaid_validate with:
    input:
        **stage(
            "studies.ccaid.experiments.validate",
            SELECTED | {"store": STORE},
            folds=CCAID.validation_folds,
            **ENGINES,
        ),
    output:
        validation=f"{PARTS}/ccaid/{{split}}/validation/{{features}}.parquet",
    log:
        f"{LOGS}/ccaid_validate/{{split}}/{{features}}.log",
    resources:
        **CCAID_NEEDS,


CCAID_PARTS = {
    "counted": expand(rules.ccaid_baseline.output, split=CCAID_SPLITS, classifier=CCAID.classifiers)
    + expand(rules.ccaid_engines.output.counts, split=CCAID_SPLITS, features=FEATURE_SETS),
    "rows": expand(SELECTED["rows"], split=CCAID_SPLITS),
    "ranked": expand(SELECTED["rankings"], split=CCAID_SPLITS),
    "validated": expand(rules.ccaid_validate.output, split="paper", features=FEATURE_SETS),
    "judged": expand(
        rules.ccaid_engines.output.verdicts, split=CCAID_SPLITS[0], features="selected"
    ),
}


use rule stage as ccaid_results with:
    input:
        **stage("studies.ccaid.results.publish_results", CCAID_PARTS),
    output:
        **tidy("ccaid", "counts", "evaluation", "categories", "sizes", "rankings"),
        **tidy("ccaid", "validation", "verdicts"),
    log:
        f"{LOGS}/ccaid_results.log",


use rule stage as ccaid_section with:
    input:
        **stage(
            "studies.ccaid.findings.section",
            {"tidy": rules.ccaid_results.output},
            results=results("ccaid"),
        ),
    output:
        section=section("ccaid"),
    log:
        f"{LOGS}/ccaid_section.log",
