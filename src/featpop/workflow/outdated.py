"""Results that a run is about to replace get the prefix `outdated-`, until that run succeeds.

So whenever and however a run ends, nothing old passes for new. Files that a user added stay.
"""

import shutil
from collections.abc import Collection, Iterable
from contextlib import suppress
from pathlib import Path

_PREFIX = "outdated-"
_OF_A_STUDY = (
    "*.parquet",
    "detector.npz",
    "detector.attacks.npz",
    "methods.tex",
    "methods.txt",
    "references.bib",
    "figures/*.pdf",
    "tables/*.csv",
    "tables/*.md",
    "tables/*.tex",
)


def set_aside(results: Path, files: Iterable[Path], studies: Collection[str]) -> None:
    """These files, the report, and all that these studies wrote."""
    whole = [
        file for study in studies for name in _OF_A_STUDY for file in (results / study).glob(name)
    ]
    for file in (
        *files,
        *whole,
        *(results / n for n in ("report.html", "run.json", "summary.txt")),
    ):
        if file.is_file() and file.is_relative_to(results):
            first, *rest = file.relative_to(results).parts
            if first not in ("parts", "logs") and not file.name.startswith(_PREFIX):
                (target := results.joinpath(_PREFIX + first, *rest)).parent.mkdir(
                    parents=True, exist_ok=True
                )
                file.replace(target)
    for study in studies:
        for folder in ("tables", "figures", ""):
            with suppress(OSError):  # unless it is empty
                (results / study / folder).rmdir()


def discard(results: Path) -> None:
    for path in results.glob(f"{_PREFIX}*"):
        shutil.rmtree(path) if path.is_dir() else path.unlink()
