# From ingested files to the store, datasets, splits and pools that all studies share.

NORMAL, READING = sorted(CONFIG.data.normal), CONFIG.data.reading()
FILES, TEST_FILES = ingested(), ingested(test=True)
INGESTED = {"paths": FILES, "test_paths": TEST_FILES}
STORING = {"reading": ingesting(CONFIG.data), "test_paths": []}
SLABS = slabs(RAW)
STORE = f"{PARTS}/store"
STORES = [STORE]
DEFINED = f"{PARTS}/datasets.json"
SIZES = f"{OUT}/data/datasets.parquet"
GROUPS = f"{OUT}/data/groups.parquet"
# So many jobs share each step that would take one of them too long on large data.
SPREAD = min(math.ceil((RAW_MB + 1) / 1500), 8)
SPLITS = [f"{PARTS}/splits/{{protocol}}/{at}" for at in range(SPREAD)][: CONFIG.evaluation.repeats]
POOL = f"{PARTS}/pools/{{dataset}}.npz"
POOLS = expand(POOL, dataset=DATASETS)
POOLING = {"seed": SEED, "max_rows": CONFIG.evaluation.max_rows}
KERNEL = f"{PARTS}/kernel.done"
FORMAT_LABELS = sum(CONFIG.data.form.datasets.values(), [])


use rule stage as columns with:
    input:
        **stage("data.columns.settle_columns", INGESTED, **STORING),
    output:
        columns=f"{PARTS}/columns.json",
    log:
        f"{LOGS}/columns.log",
    resources:
        **needs(mb=600, minutes=10, minutes_per_gb=2),


use rule stage as matrix with:
    input:
        **stage(
            "data.matrix.write_slab",
            {
                "paths": lambda w: expand(rules.ingest.output, key=SLABS[int(w.number)]),
                "columns": rules.columns.output.columns,
            },
        ),
    output:
        slab=directory(f"{PARTS}/matrix/{{number}}"),
    log:
        f"{LOGS}/matrix/{{number}}.log",
    resources:
        **needs(600, 10, 70, 2, size=lambda w: sum(RAW[key].mb for key in SLABS[int(w.number)])),


use rule stage as store with:
    input:
        **stage(
            "data.assemble.join",
            INGESTED
            | {"columns": rules.columns.output.columns}
            | {"slabs": expand(rules.matrix.output, number=range(len(SLABS)))},
            **STORING,
        ),
    output:
        store=directory(STORE),
        cleaning=f"{OUT}/data/cleaning.parquet",
    log:
        f"{LOGS}/store.log",
    resources:
        **needs(mb=600, minutes=10, mb_per_gb=70, minutes_per_gb=2),


use rule stage as datasets with:
    input:
        **stage(
            "data.datasets.define",
            {"store": STORE},
            attacks={name: sorted(CONFIG.datasets[name]) for name in DATASETS.values()},
            normal=NORMAL,
            folds=FOLDS,
            optional=FORMAT_LABELS * CONFIG.data.form.optional_labels,
        ),
    output:
        datasets=DEFINED,
        sizes=SIZES,
        groups=GROUPS,
    log:
        f"{LOGS}/datasets.log",
    resources:
        **needs(mb=400, minutes=10, mb_per_gb=50),


use rule stage as folds with:
    input:
        **stage(
            "data.protocols.protocol_splits",
            {"datasets": DEFINED},
            folds=FOLDS,
            repeats=CONFIG.evaluation.repeats,
            seed=SEED,
            batches=len(SPLITS),
        ),
    output:
        splits=directory(f"{PARTS}/splits/{{protocol}}/{{batch}}"),
    log:
        f"{LOGS}/folds/{{protocol}}-{{batch}}.log",
    resources:
        **needs(mb=400, minutes=10, mb_per_gb=150, minutes_per_gb=1),


use rule stage as exact_rows with:
    input:
        **stage(
            "selection.pools.exact_rows",
            {"datasets": DEFINED, "parts": FILES},
            **POOLING,
            batches=SPREAD,
        ),
    output:
        exact=f"{PARTS}/exact_rows/{{batch}}.npz",
    log:
        f"{LOGS}/exact_rows/{{batch}}.log",
    resources:
        **needs(mb=600, minutes=10, mb_per_gb=130, minutes_per_gb=1),


use rule stage as pools with:
    input:
        **stage(
            "selection.pools.draw_pools",
            {
                "datasets": DEFINED,
                "exact": expand(rules.exact_rows.output, batch=range(SPREAD)),
            },
            **POOLING,
        ),
    output:
        pools=POOLS or f"{PARTS}/pools/none",
    log:
        f"{LOGS}/pools.log",
    resources:
        **needs(mb=600, minutes=10, mb_per_gb=130, minutes_per_gb=1),


use rule stage as kernel with:
    input:
        **stage("evaluation.scoring.compile_kernel", {}),
    output:
        done=KERNEL,
    log:
        f"{LOGS}/kernel.log",
