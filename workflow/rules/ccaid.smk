# CCAID.

from featpop.studies.ccaid.settings import FEATURE_SETS

CCAID = CONFIG.ccaid
SPLITS = ["official"] * bool(TEST_FILES) + ["paper"]  # the first leads
ENGINES = {"data": READING, "bags": CCAID.bags, "seed": CONFIG.seed}
VOTERS = learners("decision_tree", "random_forest", "knn")
# A row takes about 400 bytes as text.
CCAID_MB = min(RAW_MB, (len(DATASETS) + 1) * CCAID.max_rows * 2 * 400 / 1e6)
CCAID_NEEDS = needs(
    mb=1500, minutes=30, mb_per_gb=10_000, minutes_per_gb=600, size=lambda w: CCAID_MB
)


rule ccaid_select:
    """Split the rows, and select features on the training part."""
    input:
        store=STORE,
        checked=SIZES,
    output:
        rows=f"{PARTS}/ccaid/{{split}}/rows.parquet",
        rankings=f"{PARTS}/ccaid/{{split}}/rankings.parquet",
    log:
        f"{LOGS}/ccaid_select/{{split}}.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        **CCAID_NEEDS,
    params:
        **step(
            "ccaid/select",
            uses=learners("random_forest", "adaboost"),
            rows=lambda w: LABELS
            | {"split": w.split, "max_rows": CCAID.max_rows, "seed": CONFIG.seed},
            hefsm={"forest": CCAID.forest, "top_n": CCAID.top_n, "seed": CONFIG.seed},
        ),
    shell:
        RUN


rule ccaid_baseline:
    """Train and test one baseline, on all features and on the selected."""
    input:
        store=STORE,
        rows=rules.ccaid_select.output.rows,
        rankings=rules.ccaid_select.output.rankings,
    output:
        counts=f"{PARTS}/ccaid/{{split}}/baselines/{{classifier}}.parquet",
    log:
        f"{LOGS}/ccaid_baseline/{{split}}/{{classifier}}.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        **CCAID_NEEDS,
    params:
        **step(
            "ccaid/baseline",
            uses=lambda w: learners(w.classifier),
            classifier=lambda w: w.classifier,
            seed=CONFIG.seed,
        ),
    shell:
        RUN


rule ccaid_engines:
    """Train and test both engines."""
    input:
        store=STORE,
        rows=rules.ccaid_select.output.rows,
        rankings=rules.ccaid_select.output.rankings,
    output:
        counts=f"{PARTS}/ccaid/{{split}}/engines/{{features}}/counts.parquet",
        verdicts=f"{PARTS}/ccaid/{{split}}/engines/{{features}}/verdicts.parquet",
        detector=f"{PARTS}/ccaid/{{split}}/engines/{{features}}/detector.npz",
    log:
        f"{LOGS}/ccaid_engines/{{split}}/{{features}}.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        **CCAID_NEEDS,
    params:
        **step("ccaid/engines", uses=VOTERS, features=lambda w: w.features, **ENGINES),
    shell:
        RUN


rule ccaid_validate:
    """Cross-validate both engines within the validation part."""
    input:
        store=STORE,
        rows=rules.ccaid_select.output.rows,
        rankings=rules.ccaid_select.output.rankings,
    output:
        validation=f"{PARTS}/ccaid/{{split}}/validation/{{features}}.parquet",
    log:
        f"{LOGS}/ccaid_validate/{{split}}/{{features}}.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        **CCAID_NEEDS,
    params:
        **step(
            "ccaid/validate",
            uses=VOTERS,
            features=lambda w: w.features,
            folds=CCAID.validation_folds,
            **ENGINES,
        ),
    shell:
        RUN


rule ccaid_results:
    """Publish the tidy results, and the engines of the leading split."""
    input:
        counts=expand(
            rules.ccaid_baseline.output.counts, split=SPLITS, classifier=CCAID.classifiers
        )
        + expand(rules.ccaid_engines.output.counts, split=SPLITS, features=FEATURE_SETS),
        rows=expand(rules.ccaid_select.output.rows, split=SPLITS),
        rankings=expand(rules.ccaid_select.output.rankings, split=SPLITS),
        validation=expand(
            rules.ccaid_validate.output.validation, split="paper", features=FEATURE_SETS
        ),
        verdicts=rules.ccaid_engines.output.verdicts.format(split=SPLITS[0], features="selected"),
        detector=rules.ccaid_engines.output.detector.format(split=SPLITS[0], features="selected"),
    output:
        **tidy(
            "ccaid",
            "counts",
            "evaluation",
            "categories",
            "sizes",
            "rankings",
            "validation",
            "verdicts",
        ),
        detector=f"{OUT}/ccaid/detector.npz",
    log:
        f"{LOGS}/ccaid_results.log",
    localrule: True
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        **SMALL,
    params:
        **step("ccaid/results"),
    shell:
        RUN


rule ccaid_section:
    """Write the study's answer, tables and figures."""
    input:
        tidy=[file for file in rules.ccaid_results.output if file.endswith(".parquet")],
    output:
        **presentation("ccaid"),
    log:
        f"{LOGS}/ccaid_section.log",
    localrule: True
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        **SMALL,
    params:
        **step("ccaid/section", config=config_for("ccaid")),
    shell:
        RUN


SECTIONS.append(rules.ccaid_section.output.section)
PRODUCTS.append(rules.ccaid_results.output.detector)
