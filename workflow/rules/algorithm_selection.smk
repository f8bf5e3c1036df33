# The algorithm selection study, which recommends a learner for a data set before any is trained.

from featpop.studies.algorithm_selection.deliverables import DELIVERABLES as SELECTION_FILES
from featpop.studies.algorithm_selection.settings import CANCER, SUBSETS, TARGET
from featpop.studies.algorithm_selection.taxonomy import load_taxonomy

SELECTION = CONFIG.algorithm_selection
SELECTION_PARTS = f"{PARTS}/algorithm_selection"


include: "functions/algorithm_selection.smk"


try:
    TAXONOMY = load_configured_taxonomy()
    CANDIDATE_LEARNERS = TAXONOMY.candidates(SELECTION.task, SELECTION.resources)
    TABLE_CONFIGS = load_table_configs()
except InputError as error:
    exit_process(str(error))

# The file of each table's rows, by the table's key in the config.
TABLE_ROWS = {key: f"{SELECTION_PARTS}/tables/{slug(key)}.npz" for key in TABLE_CONFIGS}

# The file of each data set's rows, by the data set's name. New sets only get a recommendation.
TRAFFIC_SETS = {name: f"{SELECTION_PARTS}/traffic/{slug(name)}.npz" for name in (*SUBSETS, TARGET)}
TABLE_SETS = {name: TABLE_ROWS[table_key("tables", name)] for name in SELECTION.tables}
TRAINED_SETS = TRAFFIC_SETS | {CANCER: TABLE_ROWS[CANCER]} | TABLE_SETS
NEW_SETS = {name: TABLE_ROWS[table_key("new_tables", name)] for name in SELECTION.new_tables}

# What the values of the wildcards `table`, `data_set` and `algorithm` stand for.
TABLE_KEYS = {slug(key): key for key in TABLE_CONFIGS}
DATA_SET_NAMES = {slug(name): name for name in TRAINED_SETS}
ALGORITHMS = {slug(name): name for name in CANDIDATE_LEARNERS}

# The raw file behind each value of the wildcard `table`. The cancer data has none.
TABLE_FILES = {slug(key): table["file"] if table else None for key, table in TABLE_CONFIGS.items()}
TABLES_MB = sum(raw_mb(file) for file in TABLE_FILES.values() if file)
TABLE_NEEDS = needs(mb=800, minutes=10, mb_per_gb=12_000, minutes_per_gb=5, input_mb=TABLES_MB)


rule selection_traffic:
    """Cut the training traffic into nine data sets, and take the test files as the target."""
    input:
        store=STORE,
        ingested_files=TRAINING_FILES + TEST_FILES,
        recipe=stage("studies.algorithm_selection.repository.slice_traffic"),
    output:
        samples=list(TRAFFIC_SETS.values()),
    log:
        f"{LOGS}/selection_traffic.log",
    conda:
        ENVIRONMENT
    resources:
        **needs(mb=1200, minutes=10, mb_per_gb=60, minutes_per_gb=2),
    params:
        normal_labels=NORMAL_LABELS,
        max_rows=SELECTION.max_rows,
        seed=SEED,
    shell:
        RUN_STAGE


rule selection_table:
    """Read one of the config's tables, or scikit-learn's cancer data, as a data set."""
    input:
        recipe=stage(
            "studies.algorithm_selection.repository.read_data_set",
            watch=lambda w: stamps(TABLE_FILES[w.table]),
        ),
    output:
        sample=f"{SELECTION_PARTS}/tables/{{table}}.npz",
    log:
        f"{LOGS}/selection_table/{{table}}.log",
    conda:
        ENVIRONMENT
    resources:
        **TABLE_NEEDS,
    params:
        config_key=lambda w: TABLE_KEYS[w.table],
        table_config=lambda w: TABLE_CONFIGS[TABLE_KEYS[w.table]],
        max_rows=lambda w: None if ".new_tables." in TABLE_KEYS[w.table] else SELECTION.max_rows,
        seed=SEED,
    shell:
        RUN_STAGE


rule selection_learn:
    """Measure the recall of one algorithm on random splits of one data set."""
    input:
        sample=lambda w: TRAINED_SETS[DATA_SET_NAMES[w.data_set]],
        recipe=stage(
            "studies.algorithm_selection.base_learning.evaluate_algorithm",
            uses=lambda w: modules_of(CANDIDATE_LEARNERS[ALGORITHMS[w.algorithm]]),
        ),
    output:
        scores=f"{SELECTION_PARTS}/learn/{{data_set}}/{{algorithm}}.parquet",
    log:
        f"{LOGS}/selection_learn/{{data_set}}/{{algorithm}}.log",
    conda:
        ENVIRONMENT
    resources:
        **needs(mb=1000, minutes=10 + SELECTION.splits * 3 * (SELECTION.max_rows / 30_000) ** 2),
    params:
        dataset=lambda w: DATA_SET_NAMES[w.data_set],
        algorithm=lambda w: ALGORITHMS[w.algorithm],
        learner=lambda w: CANDIDATE_LEARNERS[ALGORITHMS[w.algorithm]],
        n_splits=SELECTION.splits,
        seed=SEED,
    shell:
        RUN_STAGE


rule selection_results:
    """Recommend an algorithm for each data set, and score each way of recommending."""
    input:
        store=STORE,
        samples=[*TRAINED_SETS.values(), *NEW_SETS.values()],
        scores=expand(rules.selection_learn.output, data_set=DATA_SET_NAMES, algorithm=ALGORITHMS),
        recipe=stage("studies.algorithm_selection.gather.gather_results"),
    output:
        **tidy_results("algorithm_selection", "splits", "meta_features", "observed", "recall"),
        **tidy_results("algorithm_selection", "recommendations", "efficiency", "comparison"),
    log:
        f"{LOGS}/selection_results.log",
    conda:
        ENVIRONMENT
    resources:
        **TABLE_NEEDS,
    params:
        roles=[
            *((name, TARGET if name == TARGET else "repository") for name in TRAINED_SETS),
            *((name, "new") for name in NEW_SETS),
        ],
        taxonomy=Settings(TAXONOMY.model_dump()),
        task=lambda w: SELECTION.task,
        resources=tuple(SELECTION.resources),
    shell:
        RUN_STAGE


rule selection_section:
    """Write the answer, tables and figures of the algorithm selection study."""
    input:
        results=rules.selection_results.output,
        recipe=stage(
            "studies.algorithm_selection.findings.build_section",
            optional_files=optional_tables(SELECTION_FILES),
        ),
    output:
        section=f"{PARTS}/algorithm_selection-section.json",
        files=declared_files(SELECTION_FILES),
        optional_archive=f"{PARTS}/algorithm_selection.zip",
    log:
        f"{LOGS}/selection_section.log",
    localrule: True
    conda:
        ENVIRONMENT
    resources:
        **SMALL_JOB,
    params:
        results=results_of("algorithm_selection"),
        deliverables=asdict(SELECTION_FILES),
        taxonomy=Settings(TAXONOMY.model_dump()),
    shell:
        RUN_STAGE


SECTIONS += [rules.selection_section.output.section]
RESULT_FILES += result_files_of(rules.selection_results, rules.selection_section)
OPTIONAL_FILES |= dict.fromkeys(
    optional_tables(SELECTION_FILES), rules.selection_section.output.optional_archive
)


rule selection_reproduction:
    """Test the claims of the algorithm selection paper, if the input comes from its data."""
    input:
        results=rules.selection_results.output,
        recipe=reproduction_stage(
            "algorithm_selection", "studies.algorithm_selection.reproduction.reproduce"
        ),
    output:
        **reproduction_outputs("algorithm_selection"),
    log:
        f"{LOGS}/selection_reproduction.log",
    localrule: True
    conda:
        ENVIRONMENT
    resources:
        **SMALL_JOB,
    params:
        results=results_of("algorithm_selection"),
    shell:
        RUN_STAGE


add_reproduction("algorithm_selection")
