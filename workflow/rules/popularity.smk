# The feature popularity study: the settings and paths that its rules share.

from featpop.selection import ListName, every_list
from featpop.studies.popularity.report import deliverables as popularity_deliverables

POPULARITY = CONFIG.popularity
HAS_NESTED = "nested" in POPULARITY.protocols
HAS_SHORTLIST = "shortlist" in POPULARITY.methods
DRAWS = POPULARITY.draws
DS_A = POPULARITY.ds_a
FST_A = POPULARITY.fst_a
TOP_N = POPULARITY.top_n[0]  # Only the rule `sweep` uses the further values.

NESTED_SPLITS = expand(SPLITS, protocol="nested") if HAS_NESTED else []
# Features are selected from all rows, from each real and shuffled draw, and in each nested fold.
# This count only sizes the jobs. It omits the folds of groups and time, which depend on the data.
NESTED_FOLDS = FOLDS * CONFIG.evaluation.repeats if HAS_NESTED else 0
SCOPES = 1 + 2 * DRAWS + NESTED_FOLDS
SCOPES_PER_JOB = 12
SHORTLIST_BATCHES = math.ceil(SCOPES / SCOPES_PER_JOB) if HAS_SHORTLIST else 0

# The included files add the study's tidy results to these: the lists, their scores, and the rest.
LIST_RESULTS = []
SCORE_RESULTS = []
OTHER_RESULTS = [DATASET_SIZES, DATASET_GROUPS]

NEEDS_FOR_ONE_DATASET = needs(mb=1000, minutes=30 + SCOPES)
NEEDS_FOR_ALL_DATASETS = needs(mb=1000 + 30 * len(DATASETS), minutes=30 + 10 * len(DATASETS))


include: "popularity/selection.smk"
include: "popularity/evaluation.smk"
include: "popularity/audit.smk"
include: "popularity/detector.smk"
include: "popularity/report.smk"
