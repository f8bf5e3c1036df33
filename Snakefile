# The featpop workflow. docs/workflow.md has the rule graph, the wildcards, and how to read a rule.

from snakemake.utils import min_version

min_version("9.20")


report: "workflow/report/workflow.rst"


include: "workflow/rules/common.smk"


rule all:
    """Run the config's studies, and make all their results and the report."""
    input:
        f"{OUT}/report.html",


include: "workflow/rules/ingest.smk"


if CONFIG.data:

    include: "workflow/rules/data.smk"

else:

    include: "workflow/rules/networks.smk"


for study in CONFIG.studies:

    include: f"workflow/rules/{study}.smk"


include: "workflow/rules/report.smk"


# Snakemake skips these hooks when featpop is a module, so no result may depend on them.
onstart:
    before_first_job()


onsuccess:
    announce_success()


onerror:
    announce_failure()
