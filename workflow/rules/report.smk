# What closes a run.


rule report:
    """Join the studies' sections into one page, and record how to repeat the run."""
    input:
        store=STORE,
        sections=SECTIONS,
        products=PRODUCTS,
    output:
        page=f"{OUT}/report.html",
        run=f"{OUT}/run.json",
        summary=f"{OUT}/summary.txt",
    log:
        f"{LOGS}/report.log",
    localrule: True
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        **SMALL,
    params:
        **step("report", config=config_for(*CONFIG.studies), code=lambda w: all_code()),
    shell:
        RUN
