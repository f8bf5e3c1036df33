from snakemake.utils import min_version

min_version("9.20")


include: "workflow/rules/common.smk"
include: "workflow/rules/data.smk"


for study in CONFIG.studies:

    include: f"workflow/rules/{study}.smk"


include: "workflow/rules/report.smk"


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
