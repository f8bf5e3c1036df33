# The study's tables, figures and sections of the report.

POPULARITY_RESULTS = [*LIST_RESULTS, *SCORE_RESULTS, *OTHER_RESULTS]
PAPER_TABLES = popularity_deliverables.paper_tables(POPULARITY, list(CONFIG.datasets))
FURTHER_TABLES = popularity_deliverables.further_tables(POPULARITY, list(CONFIG.datasets))
LIST_FIGURES = popularity_deliverables.list_figures(POPULARITY, list(CONFIG.datasets))
SCORE_FIGURES = popularity_deliverables.score_figures(POPULARITY)


if PAPER_TABLES.tables:

    rule paper_tables:
        """Write the paper's 19 tables as CSV, Markdown and LaTeX. Table 13 is `performance`."""
        input:
            results=[STORE, DATASET_SIZES, *rules.votes.output, rules.similarity.output.similarity],
            scores=score_files("paper", "published") if HAS_PAPER_TABLE else [],
            recipe=stage("studies.popularity.report.tables.paper.publish_paper_tables"),
        output:
            files=declared_files(PAPER_TABLES),
        log:
            f"{LOGS}/paper_tables.log",
        localrule: True
        conda:
            ENVIRONMENT
        resources:
            **SMALL_JOB,
        params:
            results=results_of("popularity"),
            deliverables=asdict(PAPER_TABLES),
        shell:
            RUN_STAGE

    RESULT_FILES += rules.paper_tables.output


rule tables:
    """Write the study's answer with its chart and checks, its further tables and the methods paragraph."""
    input:
        results=[STORE, *POPULARITY_RESULTS, rules.detector.output.optional_archive],
        recipe=stage(
            "studies.popularity.report.findings.tables_section",
            optional_files=optional_tables(FURTHER_TABLES),
        ),
    output:
        **tidy_results("popularity", "checks"),
        section=f"{PARTS}/popularity-tables-section.json",
        files=declared_files(FURTHER_TABLES),
        optional_archive=f"{PARTS}/popularity-tables.zip",
    log:
        f"{LOGS}/tables.log",
    localrule: True
    conda:
        ENVIRONMENT
    resources:
        **needs(mb=700, minutes=10),
    params:
        results=results_of("popularity"),
        deliverables=asdict(FURTHER_TABLES),
    shell:
        RUN_STAGE


rule figures:
    """Draw the figures of the selected features."""
    input:
        results=[STORE, *LIST_RESULTS],
        pools=POOLS,
        recipe=stage("studies.popularity.report.figures.figures_section"),
    output:
        section=f"{PARTS}/popularity-figures-section.json",
        files=declared_files(LIST_FIGURES),
    log:
        f"{LOGS}/figures.log",
    localrule: True
    conda:
        ENVIRONMENT
    resources:
        **needs(mb=700 + 30 * len(DATASETS), minutes=10),
    params:
        results=results_of("popularity"),
        deliverables=asdict(LIST_FIGURES),
    shell:
        RUN_STAGE


rule score_figures:
    """Draw the figures of how well the lists detect the attacks."""
    input:
        results=[STORE, *LIST_RESULTS, *SCORE_RESULTS],
        recipe=stage("studies.popularity.report.score_figures.figures_section"),
    output:
        section=f"{PARTS}/popularity-score-figures-section.json",
        files=declared_files(SCORE_FIGURES),
    log:
        f"{LOGS}/score_figures.log",
    localrule: True
    conda:
        ENVIRONMENT
    resources:
        **needs(mb=700, minutes=10),
    params:
        results=results_of("popularity"),
        deliverables=asdict(SCORE_FIGURES),
    shell:
        RUN_STAGE


SECTIONS += [rule.output.section for rule in (rules.tables, rules.figures, rules.score_figures)]
RESULT_FILES += POPULARITY_RESULTS
RESULT_FILES += result_files_of(rules.tables, rules.figures, rules.score_figures)
OPTIONAL_FILES |= dict.fromkeys(
    optional_tables(FURTHER_TABLES), rules.tables.output.optional_archive
)


rule reproduction:
    """Test the claims of the feature popularity paper, if the input comes from its data."""
    input:
        results=[STORE, *rules.evaluation.output],
        agreement_lists=AGREEMENT_LISTS,
        popularity_lists=VOTED_LISTS,
        recipe=reproduction_stage("popularity", "studies.popularity.report.reproduction.reproduce"),
    output:
        **reproduction_outputs("popularity"),
    log:
        f"{LOGS}/reproduction.log",
    localrule: True
    conda:
        ENVIRONMENT
    resources:
        **SMALL_JOB,
    params:
        results=results_of("popularity"),
    shell:
        RUN_STAGE


add_reproduction("popularity")
