# The undersampling study.

from featpop.studies.sampling.cost import cost

RATIOS = {ratio.replace(":", "-to-"): ratio for ratio in CONFIG.sampling.ratios}
RATIO_FOLDS = FOLDS.format(protocol=CONFIG.sampling.protocol)


rule sampling_reach:
    """Find how far each dataset can be undersampled."""
    input:
        store=STORE,
        folds=RATIO_FOLDS,
    output:
        reach=f"{PARTS}/sampling/reach.json",
    log:
        f"{LOGS}/sampling_reach.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        **needs(mb=400, minutes=10, mb_per_gb=100),
    params:
        **step("sampling/reach", labels=LABELS, folds=CONFIG.evaluation.folds),
    shell:
        RUN


rule sampling_evaluate:
    """Cross-validate one classifier at one ratio on one fold."""
    input:
        store=STORE,
        kernel=KERNEL,
        folds=RATIO_FOLDS,
        reach=rules.sampling_reach.output.reach,
    output:
        scores=f"{PARTS}/sampling/{{classifier}}/{{ratio}}/{{fold}}-{{batch}}.parquet",
    log:
        f"{LOGS}/sampling_evaluate/{{classifier}}/{{ratio}}/{{fold}}-{{batch}}.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        **needs_by(
            "reach",
            lambda w, reach: cost(
                reach, w.classifier, RATIOS[w.ratio], len(BATCHES[int(w.batch)])
            ),
        ),
    params:
        **step(
            "sampling/evaluate",
            uses=lambda w: learners(w.classifier),
            classifier=lambda w: w.classifier,
            ratio=lambda w: RATIOS[w.ratio],
            fold=lambda w: int(w.fold),
            repeats=lambda w: BATCHES[int(w.batch)],
            seed=CONFIG.seed,
            labels=LABELS,
        ),
    shell:
        RUN


rule sampling_statistics:
    """Publish every model's scores, and test the ratios and classifiers against one another."""
    input:
        reach=rules.sampling_reach.output.reach,
        parts=expand(
            rules.sampling_evaluate.output.scores,
            classifier=CONFIG.sampling.classifiers,
            ratio=RATIOS,
            fold=range(CONFIG.evaluation.folds),
            batch=range(len(BATCHES)),
        ),
    output:
        **tidy("sampling", "ratios", "evaluation", "anova", "tukey", "comparison"),
    log:
        f"{LOGS}/sampling_statistics.log",
    localrule: True
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        **SMALL,
    params:
        **step("sampling/statistics", ratios=CONFIG.sampling.ratios, folds=CONFIG.evaluation.folds),
    shell:
        RUN


rule sampling_section:
    """Write the study's answer, tables and figures."""
    input:
        tidy=[SIZES, *rules.sampling_statistics.output],
    output:
        **presentation("sampling"),
    log:
        f"{LOGS}/sampling_section.log",
    localrule: True
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        **SMALL,
    params:
        **step("sampling/section", config=config_for("sampling")),
    shell:
        RUN


SECTIONS.append(rules.sampling_section.output.section)
