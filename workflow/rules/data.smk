# From the ingested files to the store, datasets, splits and pools that all studies share.

# A param that holds the user's text is a tuple, because Snakemake looks for wildcards in a list.
NORMAL_LABELS = tuple(sorted(CONFIG.data.normal))
FORMAT_LABELS = tuple(
    label for labels in CONFIG.data.file_format.datasets.values() for label in labels
)
READ_SETTINGS = CONFIG.data.read_settings()
MAX_ROWS = CONFIG.evaluation.max_rows

SLABS = slabs(RAW_INPUTS)

TRAINING_FILES = ingested_files()
TEST_FILES = ingested_files(test=True)
STORE = f"{PARTS}/store"
STORES = [STORE]
DATASET_DEFINITIONS = f"{PARTS}/datasets.json"
DATASET_SIZES = f"{OUT}/data/datasets.parquet"
DATASET_GROUPS = f"{OUT}/data/groups.parquet"
SPLITS = f"{PARTS}/splits/{{protocol}}"
POOL = f"{PARTS}/pools/{{dataset}}.npz"
POOLS = expand(POOL, dataset=DATASETS)


rule columns:
    """Decide from all files which columns are features, and which of them hold categories."""
    input:
        paths=TRAINING_FILES,
        test_paths=TEST_FILES,
        recipe=stage("data.store.columns.settle_columns"),
    output:
        columns=f"{PARTS}/columns.json",
    log:
        f"{LOGS}/columns.log",
    conda:
        ENVIRONMENT
    resources:
        **needs(mb=600, minutes=10, minutes_per_gb=2),
    params:
        read_settings=ingest_settings(CONFIG.data),
    shell:
        RUN_STAGE


rule matrix:
    """Write the feature values of some ingested files as one slab of the matrix."""
    input:
        paths=lambda w: expand(rules.ingest.output, raw_file=SLABS[int(w.slab)]),
        columns=rules.columns.output.columns,
        recipe=stage("data.store.matrix.write_slab"),
    output:
        slab=directory(f"{PARTS}/matrix/{{slab}}"),
    log:
        f"{LOGS}/matrix/{{slab}}.log",
    conda:
        ENVIRONMENT
    resources:
        **needs(
            mb=600,
            minutes=10,
            mb_per_gb=70,
            minutes_per_gb=2,
            input_mb=lambda w: sum(RAW_INPUTS[name].mb for name in SLABS[int(w.slab)]),
        ),
    shell:
        RUN_STAGE


rule store:
    """Join the slabs into the store, which holds every kept row once, and count the dropped rows."""
    input:
        paths=TRAINING_FILES,
        test_paths=TEST_FILES,
        columns=rules.columns.output.columns,
        slabs=expand(rules.matrix.output, slab=range(len(SLABS))),
        recipe=stage("data.store.assemble.join_slabs"),
    output:
        store=directory(STORE),
        cleaning=f"{OUT}/data/cleaning.parquet",
    log:
        f"{LOGS}/store.log",
    conda:
        ENVIRONMENT
    resources:
        **needs(mb=600, minutes=10, mb_per_gb=70, minutes_per_gb=2),
    params:
        read_settings=ingest_settings(CONFIG.data),
    shell:
        RUN_STAGE


RESULT_FILES += [rules.store.output.cleaning]


rule datasets:
    """Set each attack against the normal rows, and check that it has enough rows for the folds."""
    input:
        store=STORE,
        recipe=stage("data.store.datasets.define_datasets"),
    output:
        datasets=DATASET_DEFINITIONS,
        sizes=DATASET_SIZES,
        groups=DATASET_GROUPS,
    log:
        f"{LOGS}/datasets.log",
    conda:
        ENVIRONMENT
    resources:
        **needs(mb=400, minutes=10, mb_per_gb=50),
    params:
        attacks={name: sorted(CONFIG.datasets[name]) for name in DATASETS.values()},
        normal=NORMAL_LABELS,
        folds=FOLDS,
        optional=FORMAT_LABELS if CONFIG.data.file_format.optional_labels else (),
    shell:
        RUN_STAGE


rule folds:
    """Assign the rows to the folds of one protocol."""
    input:
        datasets=DATASET_DEFINITIONS,
        recipe=stage("data.store.protocols.protocol_splits"),
    output:
        splits=directory(SPLITS),
    log:
        f"{LOGS}/folds/{{protocol}}.log",
    conda:
        ENVIRONMENT
    resources:
        **needs(mb=400, minutes=10, mb_per_gb=150, minutes_per_gb=1),
    params:
        protocol="{protocol}",
        folds=FOLDS,
        repeats=CONFIG.evaluation.repeats,
        seed=SEED,
    shell:
        RUN_STAGE


rule pools:
    """Draw each dataset's pool: the random sample of its rows on which features are selected."""
    input:
        datasets=DATASET_DEFINITIONS,
        ingested=TRAINING_FILES,
        recipe=stage("selection.pools.draw_pools"),
    output:
        pools=POOLS,
    log:
        f"{LOGS}/pools.log",
    conda:
        ENVIRONMENT
    resources:
        **needs(mb=600, minutes=10, mb_per_gb=130, minutes_per_gb=1),
    params:
        seed=SEED,
        max_rows=MAX_ROWS,
    shell:
        RUN_STAGE
