# What people read.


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
