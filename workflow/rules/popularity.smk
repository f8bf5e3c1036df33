# The feature popularity study: selection, evaluation, and what people read.

POPULARITY = CONFIG.popularity
NESTED = "nested" in POPULARITY.protocols
SHORTLIST = "shortlist" in POPULARITY.methods
TIDY = f"{OUT}/popularity"

# What it takes to draw the same samples in every job.
SAMPLED = {"pools": POOLS, "folds": expand(FOLDS, protocol=["nested"] * NESTED)}
SAMPLING = {"seed": CONFIG.seed, "max_rows": CONFIG.evaluation.max_rows}
ONE_DATASET = lambda w: SAMPLING | {"datasets": [DATASETS[w.dataset]]}
ALL_DATASETS = SAMPLING | {"datasets": sorted(CONFIG.datasets)}
SCOPES = every_scope(POPULARITY.draws, CONFIG.evaluation.folds, CONFIG.evaluation.repeats * NESTED)
SHORTLIST_JOBS = math.ceil(len(SCOPES) / 12) * SHORTLIST
LEVELS = POPULARITY.model_dump(include={"methods", "fst_a", "ds_a"})

SCREENED = expand(f"{PARTS}/screen/{{dataset}}.parquet", dataset=sorted(DATASETS))
RANKINGS = expand(
    f"{PARTS}/rank/{{dataset}}/{{ranker}}.parquet",
    dataset=sorted(DATASETS),
    ranker=POPULARITY.rankers,
)
AGREEMENT = expand(f"{PARTS}/agree/{{fst_a}}.parquet", fst_a=POPULARITY.fst_a)
POPULAR = expand(f"{PARTS}/popular/{{ds_a}}.parquet", ds_a=POPULARITY.ds_a)
CANDIDATES = expand(f"{PARTS}/shortlist/{{batch}}.parquet", batch=range(SHORTLIST_JOBS))
LISTS = f"{PARTS}/lists.parquet"
SELECTING = needs(mb=1000, minutes=30 + len(SCOPES))
SELECTING_FOR_ALL = needs(mb=1000 + 30 * len(DATASETS), minutes=30 + 10 * len(DATASETS))


rule screen:
    """Test one dataset's features against shuffled labels."""
    input:
        **SAMPLED,
    output:
        screened=f"{PARTS}/screen/{{dataset}}.parquet",
    log:
        f"{LOGS}/screen/{{dataset}}.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        **SELECTING,
    params:
        **step("popularity/screen", sampling=ONE_DATASET, scopes=SCOPES),
    shell:
        RUN


rule rank:
    """Score one dataset's features with one ranker."""
    input:
        **SAMPLED,
        screened=rules.screen.output.screened,
    output:
        ranking=f"{PARTS}/rank/{{dataset}}/{{ranker}}.parquet",
    log:
        f"{LOGS}/rank/{{dataset}}/{{ranker}}.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        **SELECTING,
    params:
        **step(
            "popularity/rank",
            uses=lambda w: learners(w.ranker),
            sampling=ONE_DATASET,
            scopes=SCOPES,
            ranker=lambda w: w.ranker,
            methods=POPULARITY.voting,
        ),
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
        **step("popularity/popular", ds_a=lambda w: int(w.ds_a), datasets=len(DATASETS)),
    shell:
        RUN


rule similarity:
    """Compare the datasets' agreement lists, and group alike ones into families."""
    input:
        agreement=AGREEMENT,
    output:
        similarity=f"{TIDY}/similarity.parquet",
        families=f"{TIDY}/families.parquet",
        family_lists=f"{TIDY}/family_lists.parquet",
    log:
        f"{LOGS}/similarity.log",
    localrule: True
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        **SMALL,
    params:
        **step(
            "popularity/similarity",
            lead=POPULARITY.lead_vote,
            methods=POPULARITY.voting,
            fst_a=POPULARITY.fst_a,
            datasets=list(CONFIG.datasets),
        ),
    shell:
        RUN


rule shortlist:
    """Cut the features that beat chance down to a few, in some of the scopes."""
    input:
        **SAMPLED,
        screened=SCREENED,
    output:
        candidates=f"{PARTS}/shortlist/{{batch}}.parquet",
    log:
        f"{LOGS}/shortlist/{{batch}}.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        **SELECTING_FOR_ALL,
    params:
        **step(
            "popularity/shortlist",
            uses=learners("lightgbm"),
            sampling=ALL_DATASETS,
            scopes=lambda w: SCOPES[int(w.batch) :: SHORTLIST_JOBS],
            ds_a=POPULARITY.ds_a[0],
            size=POPULARITY.shortlist_size,
        ),
    shell:
        RUN


rule lists:
    """Gather every scope's lists, publish those from all rows, and say how far they are chance."""
    input:
        screened=SCREENED,
        rankings=RANKINGS,
        agreement=AGREEMENT,
        popularity=POPULAR,
        candidates=CANDIDATES,
    output:
        lists=LISTS,
        screen=f"{TIDY}/screen.parquet",
        rankings=f"{TIDY}/rankings.parquet",
        borda=f"{TIDY}/borda.parquet",
        agreement=f"{TIDY}/agreement.parquet",
        popularity=f"{TIDY}/popularity.parquet",
        shortlist=f"{TIDY}/shortlist.parquet",
        chance=f"{TIDY}/chance.parquet",
        stability=f"{TIDY}/stability.parquet",
    log:
        f"{LOGS}/lists.log",
    localrule: True
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        **SMALL,
    params:
        **step(
            "popularity/lists",
            top_n=POPULARITY.top_n,
            draws=POPULARITY.draws,
            scopes=SCOPES,
            levels=LEVELS,
        ),
    shell:
        RUN


rule evaluate:
    """Cross-validate one classifier on one fold, with every list."""
    input:
        store=STORE,
        kernel=KERNEL,
        folds=expand(FOLDS, protocol=POPULARITY.protocols),
        lists=LISTS,
    output:
        scores=f"{PARTS}/evaluate/{{classifier}}/{{fold}}-{{batch}}.parquet",
    log:
        f"{LOGS}/evaluate/{{classifier}}/{{fold}}-{{batch}}.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        **needs(
            mb=700, minutes=10 + 10 * len(DATASETS), mb_per_gb=180, minutes_per_gb=len(DATASETS)
        ),
    params:
        **step(
            "popularity/evaluate",
            uses=lambda w: learners(w.classifier),
            classifier=lambda w: w.classifier,
            fold=lambda w: int(w.fold),
            repeats=lambda w: BATCHES[int(w.batch)],
            **LEVELS,
            **SAMPLING,
            **LABELS,
        ),
    shell:
        RUN


rule evaluation:
    """Publish every model's scores, and test each list against all features."""
    input:
        parts=expand(
            rules.evaluate.output.scores,
            classifier=POPULARITY.classifiers,
            fold=range(CONFIG.evaluation.folds),
            batch=range(len(BATCHES)),
        ),
    output:
        evaluation=f"{TIDY}/evaluation.parquet",
        comparison=f"{TIDY}/comparison.parquet",
    log:
        f"{LOGS}/evaluation.log",
    localrule: True
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        **SMALL,
    params:
        **step("popularity/evaluation", folds=CONFIG.evaluation.folds),
    shell:
        RUN


rule curve:
    """Trace AUC against the number of features."""
    input:
        **SAMPLED,
        kernel=KERNEL,
        candidates=CANDIDATES,
    output:
        curve=f"{TIDY}/curve.parquet",
    log:
        f"{LOGS}/curve.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        **SELECTING_FOR_ALL,
    params:
        **step(
            "popularity/curve",
            uses=learners("lightgbm"),
            sampling=ALL_DATASETS,
            folds=CONFIG.evaluation.folds,
        ),
    shell:
        RUN


rule oddities:
    """Look for repeated rows, clashing labels, and features that give the label away."""
    input:
        store=STORE,
        pools=POOLS,
    output:
        duplicates=f"{TIDY}/duplicates.parquet",
        giveaways=f"{TIDY}/giveaways.parquet",
    log:
        f"{LOGS}/oddities.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        **needs(mb=600 + 30 * len(DATASETS), minutes=10, mb_per_gb=100, minutes_per_gb=1),
    params:
        **step("popularity/oddities", sampling=ALL_DATASETS, labels=LABELS),
    shell:
        RUN


rule controls:
    """Select again against same-port rows, for a placebo, and with each attack left out."""
    input:
        **SAMPLED,
        store=STORE,
        kernel=KERNEL,
        lists=LISTS,
    output:
        controls=f"{TIDY}/controls.parquet",
        placebo=f"{TIDY}/placebo.parquet",
        unseen=f"{TIDY}/unseen.parquet",
    log:
        f"{LOGS}/controls.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        **SELECTING_FOR_ALL,
    params:
        **step(
            "popularity/controls",
            uses=learners("lightgbm"),
            sampling=ALL_DATASETS,
            labels=LABELS,
            folds=CONFIG.evaluation.folds,
            ds_a=POPULARITY.ds_a[0],
            size=POPULARITY.shortlist_size,
        ),
    shell:
        RUN


rule held_out:
    """Score the frozen list and models on the test files."""
    input:
        store=STORE,
        kernel=KERNEL,
        pools=POOLS,
        folds=expand(FOLDS, protocol=POPULARITY.lead_protocol),
        lists=LISTS,
    output:
        held_out=f"{TIDY}/held_out.parquet",
    log:
        f"{LOGS}/held_out.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        **SELECTING_FOR_ALL,
    params:
        **step(
            "popularity/held_out",
            uses=learners(POPULARITY.lead_classifier),
            sampling=ALL_DATASETS,
            labels=LABELS,
            name=(POPULARITY.lead_method, POPULARITY.fst_a, POPULARITY.ds_a),
            classifier=POPULARITY.lead_classifier,
        ),
    shell:
        RUN


STEPS = ["similarity", "lists", "evaluation", "oddities"]
STEPS += ["curve", "controls"] * (NESTED and SHORTLIST) + ["held_out"] * bool(TEST_FILES)
UNUSED += [
    f for s in {"curve", "controls", "held_out"} - set(STEPS) for f in getattr(rules, s).output
]
RESULTS = {
    "store": STORE,
    "tidy": [SIZES, *(f for s in STEPS for f in getattr(rules, s).output if f != LISTS)],
}


rule tables:
    """Write the study's answer and tables."""
    input:
        **RESULTS,
    output:
        tables=directory(f"{TIDY}/tables"),
        section=f"{PARTS}/popularity-tables.json",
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


rule figures:
    """Draw the study's figures."""
    input:
        **RESULTS,
        pools=POOLS,
    output:
        figures=directory(f"{TIDY}/figures"),
        section=f"{PARTS}/popularity-figures.json",
    log:
        f"{LOGS}/figures.log",
    localrule: True
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        **needs(mb=700 + 30 * len(DATASETS), minutes=10),
    params:
        **step("popularity/figures", config=config_for("popularity"), sampling=ALL_DATASETS),
    shell:
        RUN


SECTIONS += [rules.tables.output.section, rules.figures.output.section]
