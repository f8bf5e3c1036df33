# The rules that belong to no single study.


rule kernel:
    """Compile the scorer of tree models once, so that later jobs only load it."""
    input:
        recipe=stage("evaluation.scoring.compile_kernel"),
    output:
        done=KERNEL,
    log:
        f"{LOGS}/kernel.log",
    conda:
        ENVIRONMENT
    resources:
        **SMALL_JOB,
    shell:
        RUN_STAGE


rule try_out:
    """Try a user's ranker or classifier on a few synthetic rows, so that a mistake shows at once."""
    input:
        recipe=stage("selection.tryout.try_out", uses=lambda w: modules_of(TO_TRY[w.method][1])),
    output:
        done=f"{PARTS}/try_out/{{method}}.done",
    log:
        f"{LOGS}/try_out/{{method}}.log",
    priority: 100
    localrule: True
    conda:
        ENVIRONMENT
    resources:
        **SMALL_JOB,
    params:
        kind=lambda w: TO_TRY[w.method][0],
        method=lambda w: TO_TRY[w.method][1].as_setting(),
        balancing=CONFIG.evaluation.balancing,
    shell:
        RUN_STAGE


rule column_roles:
    """Say what role each column of the input has, and find features that may be no measurements."""
    input:
        stores=STORES,
        recipe=stage("guess.examination.column_roles"),
    output:
        roles=f"{OUT}/data/columns.parquet",
    log:
        f"{LOGS}/column_roles.log",
    conda:
        ENVIRONMENT
    resources:
        **needs(mb=700, minutes=10, minutes_per_gb=3),
    params:
        networks=Settings(reading_by_network()),
    shell:
        RUN_STAGE


RESULT_FILES += rules.column_roles.output


rule report:
    """Join the studies' sections into one page, and delete the results that the run no longer makes."""
    input:
        stores=STORES,
        roles=rules.column_roles.output.roles,
        sections=SECTIONS,
        files=sorted(set(RESULT_FILES)),
        optional_archives=sorted(set(OPTIONAL_FILES.values())),
        after=expand(rules.try_out.output, method=TO_TRY),
        recipe=stage(
            "workflow.provenance.close_run",
            deletes_unused_results=True,
        ),
    output:
        page=report(f"{OUT}/report.html", caption="../report/summary.rst", category="Summary"),
        run=f"{OUT}/run.json",
        summary=f"{OUT}/summary.txt",
    log:
        f"{LOGS}/report.log",
    localrule: True
    conda:
        ENVIRONMENT
    resources:
        **SMALL_JOB,
    params:
        config=Settings(config_for(*CONFIG.studies)),
        code=lambda w: all_code(),
    shell:
        RUN_STAGE


if OPTIONAL_FILES:

    rule optional_file:
        """Provide a table or detector that only some data gives rise to, when it is asked for by its path."""
        input:
            archive=lambda w: OPTIONAL_FILES[f"{OUT}/{w.optional_file}"],
            recipe=stage("workflow.jobs.copying.extract_optional_file", tracked=False),
        output:
            file=f"{OUT}/{{optional_file}}",
        log:
            f"{LOGS}/optional_file/{{optional_file}}.log",
        wildcard_constraints:
            optional_file="|".join(
                re.escape(path.removeprefix(f"{OUT}/")) for path in OPTIONAL_FILES
            ),
        localrule: True
        conda:
            ENVIRONMENT
        resources:
            **SMALL_JOB,
        params:
            name="{optional_file}",
        shell:
            RUN_STAGE
