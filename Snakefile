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
    # The limit on submissions is for clusters. Under it, each finished job leaves a timer that wakes
    # the scheduler every second from then on.
    if workflow.local_exec:
        workflow.scheduler.job_rate_limiter = None
    prepare()


onsuccess:
    announce_success()


onerror:
    announce_failure()
