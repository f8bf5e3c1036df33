# The feature popularity study: what its rules share.

from featpop.selection import ListName, every_list

POPULARITY, TIDY = CONFIG.popularity, f"{OUT}/popularity"
NESTED, SHORTLIST = "nested" in POPULARITY.protocols, "shortlist" in POPULARITY.methods
NESTED_SPLITS = expand(SPLITS, protocol=["nested"] * NESTED)
DRAWS, DS_A, FST_A = POPULARITY.draws, POPULARITY.ds_a, POPULARITY.fst_a
TOP_N = POPULARITY.top_n[0]
SCOPES = 1 + 2 * DRAWS + FOLDS * CONFIG.evaluation.repeats * NESTED
SHORTLIST_JOBS = math.ceil(SCOPES / 12) * SHORTLIST
LISTS = f"{PARTS}/lists.parquet"
SELECTING = needs(mb=1000, minutes=30 + SCOPES)
SELECTING_FOR_ALL = needs(mb=1000 + 30 * len(DATASETS), minutes=30 + 10 * len(DATASETS))


include: "popularity/selection.smk"
include: "popularity/evaluation.smk"


STEPS = ["similarity", "lists", "evaluation", "oddities", "detector"]
OPTIONAL = dict.fromkeys(["curve", "controls"], NESTED and SHORTLIST) | {
    "held_out": TEST_FILES,
    "selection_time": POPULARITY.baselines,
    "sweep": POPULARITY.top_n[1:],
}
STEPS += [step for step, is_wanted in OPTIONAL.items() if is_wanted]
UNUSED += [file for step in OPTIONAL.keys() - STEPS for file in getattr(rules, step).output]
PUBLISHED = {
    "tidy": [STORE, SIZES, GROUPS, *(file for s in STEPS for file in getattr(rules, s).output)]
}


localrules:
    tables,
    figures,
    score_figures,


use rule stage as tables with:
    input:
        **stage(
            "studies.popularity.findings.tables_section", PUBLISHED, results=results("popularity")
        ),
    output:
        section=section("popularity-tables"),
    log:
        f"{LOGS}/tables.log",


use rule stage as figures with:
    input:
        **stage(
            "studies.popularity.figures.figures_section",
            {"tidy": [STORE, *rules.lists.output, *rules.similarity.output], "pools": POOLS},
            results=results("popularity"),
        ),
    output:
        section=section("popularity-figures"),
    log:
        f"{LOGS}/figures.log",
    resources:
        **needs(mb=700 + 30 * len(DATASETS), minutes=10),


use rule stage as score_figures with:
    input:
        **stage(
            "studies.popularity.score_figures.figures_section",
            PUBLISHED,
            results=results("popularity"),
        ),
    output:
        section=section("popularity-score-figures"),
    log:
        f"{LOGS}/score_figures.log",
    resources:
        **needs(mb=700, minutes=10),
