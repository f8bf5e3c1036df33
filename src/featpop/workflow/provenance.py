"""What closes a run: the report, and in run.json all that is needed to repeat it."""

import platform
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from featpop import __version__
from featpop.data.part import Part
from featpop.data.store import Store
from featpop.report.accounting import accounting_tables
from featpop.report.page import page
from featpop.report.results import FORMAT_VERSION, is_synthetic
from featpop.workflow.fingerprint import versions_of


def close_run(
    stores: Sequence[Store],
    sections: Sequence[dict[str, str]],
    config: dict[str, Any],
    code: dict[str, str],
    folder: Path,
) -> tuple[str, dict[str, Any], str]:
    """The page, the record and the summary."""
    run = record(config, [part for store in stores for part in store.parts], code)
    accounting = [
        replace(table, title=f"{network}: {table.title}") if network else table
        for network, store in zip(config["networks"] or [""], stores, strict=True)
        for table in accounting_tables(store)
    ]
    files = [
        file.relative_to(folder).as_posix()
        for part in ("data", *config["studies"])
        for pattern in ("*.parquet", "*.npz", "tables/index.md", "tables/all.tex")
        for file in sorted(folder.glob(f"{part}/{pattern}"))
    ]
    losses = [loss for own in stores for loss in own.losses]
    html, summary = page(run, sections, accounting, losses, ["run.json", "summary.txt", *files])
    return html, run, summary


def record(config: dict[str, Any], parts: Sequence[Part], code: dict[str, str]) -> dict[str, Any]:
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
