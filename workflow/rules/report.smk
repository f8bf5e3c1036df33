"""What closes a run."""


rule record:
    """Record what is needed to repeat the run."""
    input:
        parts=INGESTED,
        studies=SUMMARIES,
    output:
        run=f"{OUT}/run.json",
    log:
        f"{LOGS}/record.log",
    localrule: True
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        **SMALL,
    params:
        **step("record", config=config_for(*CONFIG.studies), code=lambda w: all_code()),
    shell:
        RUN
