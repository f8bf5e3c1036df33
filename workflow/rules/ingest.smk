# Get the raw files, and read each of them once.

# The rule `download` does not apply to a file that is present, so nothing can fetch it again.
MISSING_DOWNLOADS = [name for name in official.BYTES if not Path(DOWNLOADS, name).exists()]


rule demo:
    """Generate one day of synthetic flows for the demo."""
    input:
        recipe=stage("io.sources.demo.write_day"),
    output:
        flows_file=f"{OUT}/data/{{day}}.csv",
    log:
        f"{LOGS}/demo/{{day}}.log",
    wildcard_constraints:
        day="synthetic-day-[0-9]",
    localrule: True
    conda:
        ENVIRONMENT
    resources:
        **SMALL_JOB,
    params:
        day="{day}",
    shell:
        RUN_STAGE


rule download:
    """Download one official file of CSE-CIC-IDS2018."""
    input:
        recipe=stage("io.sources.download.download_official", tracked=False),
    output:
        file=f"{DOWNLOADS}/{{official_file}}",
    log:
        f"{LOGS}/download/{{official_file}}.log",
    wildcard_constraints:
        official_file="|".join(map(re.escape, MISSING_DOWNLOADS)) or "(?!)",
    localrule: True
    conda:
        ENVIRONMENT
    resources:
        **SMALL_JOB,
    params:
        name="{official_file}",
        mirror=lambda w: getattr(CONFIG.data, "mirror", None),
    shell:
        RUN_STAGE


rule ingest:
    """Read, label and clean one raw file, or one piece of a large file, and save it as Parquet."""
    input:
        # A user's file is no input, since Snakemake would take braces in its name for wildcards.
        after=lambda w: RAW_INPUTS[w.raw_file].path if RAW_INPUTS[w.raw_file].is_made else [],
        recipe=stage("data.ingest.stage.ingest", watch=watched_files),
    output:
        ingested=f"{PARTS}/ingest/{{raw_file}}.parquet",
    log:
        f"{LOGS}/ingest/{{raw_file}}.log",
    conda:
        ENVIRONMENT
    resources:
        **needs(
            mb=700,
            minutes=10,
            minutes_per_gb=3,
            input_mb=lambda w: raw_mb(RAW_INPUTS[w.raw_file].path),
        ),
    params:
        path=lambda w: RAW_INPUTS[w.raw_file].path,
        piece=lambda w: RAW_INPUTS[w.raw_file].piece,
        read_settings=lambda w: ingest_settings(RAW_INPUTS[w.raw_file].data),
        truth=lambda w: RAW_INPUTS[w.raw_file].truth,
        incidents=lambda w: RAW_INPUTS[w.raw_file].incidents,
        timezone=lambda w: RAW_INPUTS[w.raw_file].data.timezone,
    shell:
        RUN_STAGE
