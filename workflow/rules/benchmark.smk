# The benchmark, which compares feature selectors across networks.

from featpop.selection import RANKERS
from featpop.studies.benchmark.deliverables import DELIVERABLES as BENCHMARK_FILES
from featpop.studies.benchmark.settings import ALL_FEATURES

BENCHMARK = CONFIG.benchmark
SELECTORS = [str(selector) for selector in BENCHMARK.selectors]
BENCHMARK_FOLDS = FOLDS * CONFIG.evaluation.repeats


include: "functions/benchmark.smk"


rule benchmark_network:
    """Choose one network's attacks and its strictest split, and draw the rows to select on."""
    input:
        store=NETWORK_STORE,
        recipe=stage("studies.benchmark.networks.prepare_network"),
    output:
        prepared=directory(f"{PARTS}/benchmark/networks/{{network}}"),
        attacks=f"{PARTS}/benchmark/attacks/{{network}}.parquet",
    log:
        f"{LOGS}/benchmark_network/{{network}}.log",
    conda:
        ENVIRONMENT
    resources:
        **needs(mb=700, minutes=10, mb_per_gb=250, minutes_per_gb=2, input_mb=network_mb),
    params:
        name=lambda w: NETWORKS[w.network],
        attack_labels=attacks_of,
        optional=optional_labels_of,
        normal=lambda w: tuple(network_config(w).normal),
        folds=FOLDS,
        repeats=CONFIG.evaluation.repeats,
        max_rows=CONFIG.evaluation.max_rows,
        seed=SEED,
    shell:
        RUN_STAGE


rule benchmark_select:
    """Run one selector on the training rows of each fold of one network, and once more with decoys."""
    input:
        prepared=rules.benchmark_network.output.prepared,
        recipe=stage("studies.benchmark.selection.select_lists", uses=selector_modules),
    output:
        lists=f"{PARTS}/benchmark/select/{{network}}/{{selector}}-lists.parquet",
        runs=f"{PARTS}/benchmark/select/{{network}}/{{selector}}-runs.parquet",
    log:
        f"{LOGS}/benchmark_select/{{network}}/{{selector}}.log",
    conda:
        ENVIRONMENT
    resources:
        **needs(mb=1200, minutes=20 + 4 * BENCHMARK_FOLDS),
    params:
        network=lambda w: NETWORKS[w.network],
        selector=lambda w: definition(BENCHMARK.selectors, w.selector).as_setting(),
        sizes=BENCHMARK.sizes,
        decoy_runs=BENCHMARK.decoy_runs,
    shell:
        RUN_STAGE


rule benchmark_evaluate:
    """Test one selector's lists, or all features, with one classifier on the folds of one network."""
    input:
        prepared=rules.benchmark_network.output.prepared,
        lists=lambda w: [] if w.selector == ALL_FEATURES else rules.benchmark_select.output.lists,
        after=KERNEL,
        recipe=stage(
            "studies.benchmark.evaluation.evaluate",
            uses=lambda w: modules_of(definition(BENCHMARK.classifiers, w.classifier)),
        ),
    output:
        scores=f"{PARTS}/benchmark/evaluate/{{network}}/{{selector}}/{{classifier}}-scores.parquet",
        confusion=f"{PARTS}/benchmark/evaluate/{{network}}/{{selector}}/{{classifier}}-confusion.parquet",
    log:
        f"{LOGS}/benchmark_evaluate/{{network}}/{{selector}}/{{classifier}}.log",
    conda:
        ENVIRONMENT
    resources:
        **needs(
            mb=1000,
            minutes=20 + 4 * BENCHMARK_FOLDS,
            mb_per_gb=180,
            minutes_per_gb=BENCHMARK_FOLDS,
            input_mb=network_mb,
        ),
    params:
        network=lambda w: NETWORKS[w.network],
        selector="{selector}",
        sizes=lambda w: [] if w.selector == ALL_FEATURES else BENCHMARK.sizes,
        classifier=lambda w: definition(BENCHMARK.classifiers, w.classifier).as_setting(),
        balancing=CONFIG.evaluation.balancing,
        max_rows=CONFIG.evaluation.max_rows,
        seed=SEED,
    shell:
        RUN_STAGE


EVALUATIONS = {
    "network": list(NETWORKS),
    "selector": [*SELECTORS, ALL_FEATURES],
    "classifier": [str(classifier) for classifier in BENCHMARK.classifiers],
}


rule benchmark_gather:
    """Collect the results of all networks, rank the selectors and test their differences."""
    input:
        attack_sizes=expand(rules.benchmark_network.output.attacks, network=NETWORKS),
        selected=expand(rules.benchmark_select.output.lists, network=NETWORKS, selector=SELECTORS),
        runs=expand(rules.benchmark_select.output.runs, network=NETWORKS, selector=SELECTORS),
        scores=expand(rules.benchmark_evaluate.output.scores, **EVALUATIONS),
        predictions=expand(rules.benchmark_evaluate.output.confusion, **EVALUATIONS),
        recipe=stage("studies.benchmark.statistics.gather_results"),
    output:
        **tidy_results("benchmark", "attacks", "lists", "selectors", "evaluation", "means"),
        **tidy_results("benchmark", "confusion", "per_class", "multiclass", "ranks", "comparison"),
    log:
        f"{LOGS}/benchmark_gather.log",
    localrule: True
    conda:
        ENVIRONMENT
    resources:
        **needs(mb=800, minutes=10),
    params:
        reference=BENCHMARK.reference,
    shell:
        RUN_STAGE


rule benchmark_section:
    """Write the answer, tables, figures and methods paragraph of the benchmark."""
    input:
        results=rules.benchmark_gather.output,
        recipe=stage("studies.benchmark.findings.build_section"),
    output:
        section=f"{PARTS}/benchmark-section.json",
        files=declared_files(BENCHMARK_FILES),
    log:
        f"{LOGS}/benchmark_section.log",
    localrule: True
    conda:
        ENVIRONMENT
    resources:
        **needs(mb=800, minutes=10),
    params:
        results=results_of("benchmark"),
        deliverables=asdict(BENCHMARK_FILES),
    shell:
        RUN_STAGE


SECTIONS += [rules.benchmark_section.output.section]
RESULT_FILES += result_files_of(rules.benchmark_gather, rules.benchmark_section)
