# The undersampling study.

from featpop.studies.sampling.cost import cost

RATIOS = {ratio.replace(":", "-to-"): ratio for ratio in CONFIG.sampling.ratios}
SAMPLED = {"datasets": DEFINED, "splits": expand(SPLITS, protocol=CONFIG.sampling.protocol)}
BATCHES = CONFIG.evaluation.batches()
REACH = f"{PARTS}/sampling/reach.json"


localrules:
    sampling_statistics,
    sampling_section,


use rule stage as sampling_reach with:
    input:
        **stage("studies.sampling.reach.reach", SAMPLED),
    output:
        sizes=REACH,
    log:
        f"{LOGS}/sampling_reach.log",
    resources:
        **needs(mb=400, minutes=10, mb_per_gb=100),


use rule stage as sampling_evaluate with:
    input:
        **stage(
            "studies.sampling.evaluation.evaluate",
            SAMPLED | {"reach": REACH, "kernel": KERNEL},
            **one_of(CONFIG.sampling.classifiers, "classifier"),
            ratio=lambda w: RATIOS[w.ratio],
            repeats=lambda w: BATCHES[int(w.batch)],
            seed=SEED,
        ),
    output:
        scores=f"{PARTS}/sampling/{{classifier}}/{{ratio}}/{{fold}}-{{batch}}.parquet",
    log:
        f"{LOGS}/sampling_evaluate/{{classifier}}/{{ratio}}/{{fold}}-{{batch}}.log",
    resources:
        **needs_by("reach", lambda w, r: cost(r, w.classifier, RATIOS[w.ratio], len(BATCHES[0]))),


RATIO_JOBS = {"fold": range(FOLDS), "batch": range(len(BATCHES))}
RATIO_JOBS |= {"classifier": CONFIG.sampling.classifiers, "ratio": RATIOS}


use rule stage as sampling_statistics with:
    input:
        **stage(
            "studies.sampling.statistics.statistics",
            {
                "reach": REACH,
                "groups": GROUPS,
                "scores": expand(rules.sampling_evaluate.output, **RATIO_JOBS),
            },
            ratio_names=CONFIG.sampling.ratios,
            folds=FOLDS,
        ),
    output:
        **tidy("sampling", "ratios", "evaluation", "anova", "tukey", "comparison"),
    log:
        f"{LOGS}/sampling_statistics.log",


use rule stage as sampling_section with:
    input:
        **stage(
            "studies.sampling.findings.section",
            {"tidy": [SIZES, *rules.sampling_statistics.output]},
            results=results("sampling"),
        ),
    output:
        section=section("sampling"),
    log:
        f"{LOGS}/sampling_section.log",
