"""What closes a run: the report, and in run.json all that is needed to repeat it."""

import platform
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any
from zipfile import ZipFile

from featpop import __version__
from featpop.data.ingest.ingested_file import IngestedFile
from featpop.data.store.store import Store
from featpop.report.accounting import accounting_tables
from featpop.report.deliverables import TABLE_INDEXES
from featpop.report.page import page
from featpop.report.results import FORMAT_VERSION, is_synthetic
from featpop.workflow.fingerprint import versions_of


def close_run(
    stores: Sequence[Store],
    sections: Sequence[dict[str, str]],
    files: Sequence[Path],
    config: dict[str, Any],
    code: dict[str, str],
    optional_archives: Sequence[Path] = (),
) -> tuple[str, dict[str, Any], str]:
    """Return the page, the content of `run.json` and the summary.

    `files` are the run's declared result files, and the archives hold its optional ones.
    """
    run = record(config, [part for store in stores for part in store.files], code)
    names = {path.relative_to(Path("results", config["name"])).as_posix() for path in files}
    for path in optional_archives:
        with ZipFile(path) as archive:
            names.update(archive.namelist())
    run["files"] = sorted(names)
    accounting = [
        replace(table, title=f"{network}: {table.title}") if network else table
        for network, store in zip(config["networks"] or [""], stores, strict=True)
        for table in accounting_tables(store)
    ]
    linked = [
        name
        for part in ("data", *config["studies"])
        for ending in (".parquet", ".npz", *TABLE_INDEXES)
        for name in run["files"]
        if name.startswith(f"{part}/") and name.endswith(ending)
    ]
    losses = [loss for own in stores for loss in own.losses]
    html, summary = page(run, sections, accounting, losses, ["run.json", "summary.txt", *linked])
    return html, run, summary


def record(
    config: dict[str, Any], parts: Sequence[IngestedFile], code: dict[str, str]
) -> dict[str, Any]:
    """`code` has the versions where Snakemake runs. Under conda, jobs have their own."""
    versions = {"featpop": __version__} | {name: code[name] for name in ("source", "snakemake")}
    versions["python"] = platform.python_version()
    for name in sorted({*code, "xgboost"}):
        versions |= versions_of(name)
    return {
        "format_version": FORMAT_VERSION,
        "synthetic": is_synthetic(config),
        "seed": config["seed"],
        "config": config,
        "inputs": [{"file": p.file, "bytes": p.bytes, "sha256": p.sha256} for p in parts],
        "versions": versions,
        "platform": f"{platform.system()} {platform.machine()}",
    }
