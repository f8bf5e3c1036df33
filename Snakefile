from snakemake.utils import min_version

min_version("9.20")


include: "workflow/rules/common.smk"
include: "workflow/rules/ingest.smk"


if CONFIG.data:

    include: "workflow/rules/data.smk"


for study in CONFIG.studies:

    include: f"workflow/rules/{study}.smk"


localrules:
    try_out,
    report,


use rule stage as try_out with:
    input:
        **stage(
            "selection.tryout.try_out",
            {},
            uses=lambda w: learners(TO_TRY[w.key][1]),
            kind=lambda w: TO_TRY[w.key][0],
            method=lambda w: TO_TRY[w.key][1].as_setting(),
        ),
    output:
        done=f"{PARTS}/try_out/{{key}}.done",
    log:
        f"{LOGS}/try_out/{{key}}.log",
    priority: 100


# Join the studies' sections into one page, and record how to repeat the run.
use rule stage as report with:
    input:
        **stage(
            "workflow.provenance.close_run",
            {
                "stores": STORES,
                "sections": SECTIONS,
                "tried": expand(rules.try_out.output, key=TO_TRY),
            },
            config=config_for(*CONFIG.studies),
            folder=OUT,
            code=lambda w: all_code(),
        ),
    output:
        page=f"{OUT}/report.html",
        run=f"{OUT}/run.json",
        summary=f"{OUT}/summary.txt",
    log:
        f"{LOGS}/report.log",


rule all:
    default_target: True
    input:
        rules.report.output,


onstart:
    prepare()


onsuccess:
    announce_success()


onerror:
    announce_failure()
