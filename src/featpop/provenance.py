"""run.json: what is needed to repeat a run."""

import platform
from collections.abc import Sequence
from typing import Any

from featpop.data.part import Part
from featpop.fingerprint import versions_of

FORMAT_VERSION = 1
"""The layout of results/<name>/, as docs/outputs.md gives it."""


def record(config: dict[str, Any], parts: Sequence[Part], code: dict[str, str]) -> dict[str, Any]:
    """`code` has the versions where Snakemake runs. Under conda, jobs have their own."""
    versions = {name: code[name] for name in ("featpop", "source", "snakemake")}
    versions["python"] = platform.python_version()
    for name in sorted({*code, "xgboost"}):
        versions |= versions_of(name)
    return {
        "format_version": FORMAT_VERSION,
        "synthetic": config["data"]["source"] == "demo",
        "seed": config["seed"],
        "config": config,
        "inputs": [{"file": p.file, "bytes": p.bytes, "sha256": p.sha256} for p in parts],
        "versions": versions,
        "platform": f"{platform.system()} {platform.machine()}",
    }
