"""The feature popularity study."""

POPULARITY = CONFIG.popularity
RANKINGS = expand(f"{PARTS}/rank/{{dataset}}/{{ranker}}.parquet", dataset=sorted(DATASETS), ranker=POPULARITY.rankers)
AGREEMENT = expand(f"{PARTS}/agree/{{fst_a}}.parquet", fst_a=POPULARITY.fst_a)
POPULAR = expand(f"{PARTS}/popular/{{ds_a}}.parquet", ds_a=POPULARITY.ds_a)
SUMMARIES.append(f"{OUT}/popularity/summary.txt")


rule rank:
    """Score one dataset's features with one ranker."""
    input:
        pools=POOLS,
    output:
        ranking=f"{PARTS}/rank/{{dataset}}/{{ranker}}.parquet",
    log:
        f"{LOGS}/rank/{{dataset}}/{{ranker}}.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        **needs(mb=700, minutes=30),
    params:
        **step("popularity/rank", uses=lambda w: learners(w.ranker), dataset=lambda w: DATASETS[w.dataset], ranker=lambda w: w.ranker, methods=POPULARITY.methods, seed=CONFIG.seed, max_rows=CONFIG.evaluation.max_rows),
    shell:
        RUN


rule agree:
    """List the features that enough rankers list."""
    input:
        rankings=RANKINGS,
    output:
        agreement=f"{PARTS}/agree/{{fst_a}}.parquet",
    log:
        f"{LOGS}/agree/{{fst_a}}.log",
    localrule: True
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        **SMALL,
    params:
        **step("popularity/agree", fst_a=lambda w: int(w.fst_a), top_n=POPULARITY.top_n),
    shell:
        RUN


rule popular:
    """List the features that enough datasets agree on."""
    input:
        agreement=AGREEMENT,
    output:
        popularity=f"{PARTS}/popular/{{ds_a}}.parquet",
    log:
        f"{LOGS}/popular/{{ds_a}}.log",
    localrule: True
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        **SMALL,
    params:
        **step("popularity/popular", ds_a=lambda w: int(w.ds_a)),
    shell:
        RUN


rule similarity:
    """Compare the datasets' agreement lists."""
    input:
        agreement=AGREEMENT,
    output:
        similarity=f"{OUT}/popularity/similarity.parquet",
    log:
        f"{LOGS}/similarity.log",
    localrule: True
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        **SMALL,
    params:
        **step("popularity/similarity", methods=POPULARITY.methods, fst_a=POPULARITY.fst_a, datasets=list(CONFIG.datasets)),
    shell:
        RUN


rule lists:
    """Publish the lists that were made from all rows."""
    input:
        rankings=RANKINGS,
        agreement=AGREEMENT,
        popularity=POPULAR,
    output:
        rankings=f"{OUT}/popularity/rankings.parquet",
        agreement=f"{OUT}/popularity/agreement.parquet",
        popularity=f"{OUT}/popularity/popularity.parquet",
    log:
        f"{LOGS}/lists.log",
    localrule: True
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        **SMALL,
    params:
        **step("popularity/lists", top_n=POPULARITY.top_n),
    shell:
        RUN


rule evaluate:
    """Cross-validate one classifier on one fold, with every list."""
    input:
        store=STORE,
        kernel=KERNEL,
        folds=expand(FOLDS, protocol=POPULARITY.protocols),
        lists=POPULAR,
    output:
        scores=f"{PARTS}/evaluate/{{classifier}}/{{fold}}-{{batch}}.parquet",
    log:
        f"{LOGS}/evaluate/{{classifier}}/{{fold}}-{{batch}}.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        **needs(mb=700, minutes=10 + 2 * len(DATASETS), mb_per_gb=180, minutes_per_gb=len(DATASETS)),
    params:
        **step("popularity/evaluate", uses=lambda w: learners(w.classifier), classifier=lambda w: w.classifier, fold=lambda w: int(w.fold), repeats=lambda w: BATCHES[int(w.batch)], seed=CONFIG.seed, max_rows=CONFIG.evaluation.max_rows, **LABELS),
    shell:
        RUN


rule evaluation:
    """Publish every model's scores."""
    input:
        parts=expand(rules.evaluate.output.scores, classifier=POPULARITY.classifiers, fold=range(CONFIG.evaluation.folds), batch=range(len(BATCHES))),
    output:
        table=f"{OUT}/popularity/evaluation.parquet",
    log:
        f"{LOGS}/evaluation.log",
    localrule: True
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        **SMALL,
    params:
        **step("join", order="protocol method fst_a ds_a dataset classifier repeat fold".split()),
    shell:
        RUN


rule tables:
    """Write the study's tables."""
    input:
        **rules.lists.output,
        store=STORE,
        sizes=SIZES,
        similarity=rules.similarity.output.similarity,
        evaluation=rules.evaluation.output.table,
    output:
        tables=directory(f"{OUT}/popularity/tables"),
        summary=SUMMARIES[-1],
    log:
        f"{LOGS}/tables.log",
    localrule: True
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        **SMALL,
    params:
        **step("popularity/tables", config=config_for("popularity")),
    shell:
        RUN
