"""run.json: what is needed to repeat a run."""

import platform
from collections.abc import Sequence
from contextlib import suppress
from importlib import metadata
from typing import Any

from featpop.data.part import Part

FORMAT_VERSION = 1
"""The layout of results/<name>/, as docs/outputs.md gives it."""


def record(config: dict[str, Any], parts: Sequence[Part], code: dict[str, str]) -> dict[str, Any]:
    """`code` has the versions where Snakemake runs. Under conda, jobs have their own."""
    versions = code | {"python": platform.python_version()}
    for name in code:
        with suppress(metadata.PackageNotFoundError):
            versions[name] = metadata.version(name)
    return {
        "format_version": FORMAT_VERSION,
        "synthetic": config["data"]["source"] == "demo",
        "seed": config["seed"],
        "config": config,
        "inputs": [{"file": p.file, "bytes": p.bytes, "sha256": p.sha256} for p in parts],
        "versions": versions,
        "platform": f"{platform.system()} {platform.machine()}",
    }
