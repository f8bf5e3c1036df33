# The rule that all others inherit, and the reading of raw files.


localrules:
    demo,
    download,


wildcard_constraints:
    name="|".join(map(re.escape, official.BYTES)),


rule stage:
    """What every rule inherits. A job's log starts with the command that reruns it by hand."""
    log:
        f"{LOGS}/stage.log",
    conda:
        str(ROOT / "envs/featpop.yaml")
    threads: 1
    resources:
        **needs(mb=500, minutes=10),
    params:
        command=command,
    shell:
        "printf '%s\\n' {params.command:q} > {log:q}; {params.command} >> {log:q} 2>&1"


use rule stage as demo with:
    input:
        **stage("data.demo.write_day", {}),
    output:
        flows_file=f"{OUT}/data/{{day,synthetic-day-[0-9]}}.csv",
    log:
        f"{LOGS}/demo/{{day}}.log",


# No change of code or settings fetches a file again.
use rule stage as download with:
    input:
        **stage(
            "io.download.download_official",
            {},
            tracked=False,
            mirror=getattr(CONFIG.data, "mirror", None),
        ),
    output:
        file=f"{DOWNLOADS}/{{name}}",
    log:
        f"{LOGS}/download/{{name}}.log",


use rule stage as ingest with:
    input:
        **stage(
            "data.ingest.ingest",
            # A user's file may have braces in its name, which Snakemake would take for wildcards.
            {"made": lambda w: [RAW[w.key].path] * RAW[w.key].is_made},
            watch=lambda w: [
                stamp(file)
                for file in (
                    not RAW[w.key].is_made and RAW[w.key].path,
                    RAW[w.key].truth,
                    RAW[w.key].incidents,
                )
                if file
            ],
            path=lambda w: RAW[w.key].path,
            reading=lambda w: ingesting(RAW[w.key].data),
            truth=lambda w: RAW[w.key].truth,
            incidents=lambda w: RAW[w.key].incidents,
            timezone=lambda w: RAW[w.key].data.timezone,
            piece=lambda w: RAW[w.key].piece,
        ),
    output:
        part=f"{PARTS}/ingest/{{key}}.parquet",
    log:
        f"{LOGS}/ingest/{{key}}.log",
    resources:
        **needs(mb=700, minutes=10, minutes_per_gb=3, size=lambda w: raw_mb(RAW[w.key].path)),
