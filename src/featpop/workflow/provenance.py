"""The last stage of a run, which writes the report, and in `run.json` how to repeat the run."""

import platform
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any
from zipfile import ZipFile

import pandas as pd

from featpop import __version__
from featpop.data.store.store import Store
from featpop.guess.roles import doubt_warning
from featpop.report.accounting import accounting_tables, column_roles_table
from featpop.report.deliverables import TABLE_INDEXES
from featpop.report.layout import Section, lay_out
from featpop.report.page import page
from featpop.report.results import FORMAT_VERSION, is_synthetic
from featpop.report.summary import summary
from featpop.report.table import Table
from featpop.workflow.fingerprint import versions_of


def close_run(
    stores: Sequence[Store],
    roles: pd.DataFrame,
    sections: Sequence[Section],
    files: Sequence[Path],
    config: dict[str, Any],
    code: dict[str, str],
    optional_archives: Sequence[Path] = (),
) -> tuple[str, dict[str, Any], str]:
    """Return the report as HTML, the content of `run.json`, and the summary as plain text.

    Parameters
    ----------
    stores : sequence of Store
        The run's store, or one store for each of its networks.
    roles : DataFrame
        The table of column roles.
    sections : sequence of dict
        Each study's section of the report.
    files : sequence of Path
        The result files that the Snakemake rules declare.
    config : dict
        The config, as `run.json` records it.
    code : dict
        The fingerprint of all code that the run may use, and the version of Snakemake.
    optional_archives : sequence of Path, default=()
        The archives that hold the optional result files.
    """
    result_files = _result_file_names(config["name"], files, optional_archives)
    run = {
        "format_version": FORMAT_VERSION,
        "synthetic": is_synthetic(config),
        "seed": config["seed"],
        "config": config,
        "inputs": _describe_inputs(stores),
        "versions": _versions(code),
        "platform": f"{platform.system()} {platform.machine()}",
        "files": result_files,
    }
    accounting = _accounting_of_all_stores(stores, roles, config["networks"] or [""])
    warnings = [loss for store in stores for loss in store.losses]
    warnings += [
        doubt_warning(row.column, row.reason) for row in roles.query("in_doubt").itertuples()
    ]
    linked_files = _linked_files(result_files, config["studies"])
    studies = lay_out(sections)
    html = page(run, studies, accounting, warnings, linked_files)
    return html, run, summary(studies, warnings, is_synthetic(config))


def _result_file_names(
    run_name: str, files: Sequence[Path], optional_archives: Sequence[Path]
) -> list[str]:
    """Return the sorted paths of all declared and optional result files within their folder."""
    results = Path("results", run_name)
    names = {path.relative_to(results).as_posix() for path in files}
    for path in optional_archives:
        with ZipFile(path) as archive:
            names.update(archive.namelist())
    return sorted(names)


def _describe_inputs(stores: Sequence[Store]) -> list[dict[str, Any]]:
    """Return the path, size and SHA-256 of each raw file that went into the stores."""
    return [
        {"file": ingested.file, "bytes": ingested.bytes, "sha256": ingested.sha256}
        for store in stores
        for ingested in store.files
    ]


def _versions(code: dict[str, str]) -> dict[str, str]:
    """Return the versions of featpop, Python and the libraries, and the digest of the source.

    `code` holds the versions in Snakemake's environment. Under conda, jobs have an environment of
    their own, so the libraries' versions are looked up again in this job.
    """
    versions = {
        "featpop": __version__,
        "source": code["source"],
        "snakemake": code["snakemake"],
        "python": platform.python_version(),
    }
    for name in sorted({*code, "xgboost"}):
        versions |= versions_of(name)
    return versions


def _accounting_of_all_stores(
    stores: Sequence[Store], roles: pd.DataFrame, networks: Iterable[str]
) -> list[Table]:
    """Return each store's accounting tables, with its network's name, if any, before the titles."""
    return [
        replace(table, title=f"{network}: {table.title}") if network else table
        for network, store in zip(networks, stores, strict=True)
        for table in (
            column_roles_table(roles[roles["network"] == network]),
            *accounting_tables(store),
        )
    ]


def _linked_files(result_files: Sequence[str], studies: Sequence[str]) -> list[str]:
    """Return the files that the report links to, ordered by folder and then by kind."""
    linked_files = ["run.json", "summary.txt"]
    for folder in ("data", *studies):
        files_in_folder = [name for name in result_files if name.startswith(f"{folder}/")]
        for ending in (".parquet", ".npz", *TABLE_INDEXES):
            linked_files += [name for name in files_in_folder if name.endswith(ending)]
    return linked_files
