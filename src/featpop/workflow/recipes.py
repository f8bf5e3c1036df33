"""A job's recipe: the instructions from which the job runner calls a stage.

A recipe holds everything that the job's result depends on, apart from the content of other jobs'
outputs. `featpop.workflow.planning` writes it as a JSON file, which the job takes as an input.
"""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

ORDER_ONLY = "after"
"""The name of the input whose files must exist first, but are not passed to the stage."""
OPTIONAL_ARCHIVE = "optional_archive"
"""The name of the output that holds a ZIP archive of the optional files that a job wrote."""


@dataclass(frozen=True)
class Recipe:
    """The stage that one job calls, its arguments, and the files that it must write."""

    stage: str
    """The import path of the function."""
    results: str
    """The results folder of the run."""
    outputs: dict[str, list[str]]
    inputs: dict[str, list[str]] = field(default_factory=dict)
    settings: dict[str, Any] = field(default_factory=dict)
    optional_files: list[str] = field(default_factory=list)
    """The result files that the stage may write, although they are not declared outputs."""
    uses: list[str] = field(default_factory=list)
    """The modules that the stage imports by name while it runs, such as that of a learner."""
    code: dict[str, str] = field(default_factory=dict)
    """A digest of the source that the stage imports, and the versions of its libraries."""
    watch: dict[str, str] = field(default_factory=dict)
    """The size and date of each raw file that the job reads, by the file's path."""
    runs_user_code: bool = False
    tracked: bool = True
    """Whether the job leaves a record, and reruns when its recipe changes."""
    spared_files: list[str] | None = None
    """Only the last job of a run has these. It deletes unused results, but none of these files."""
    reason: str | None = None
    """Why the job's record no longer holds, or None if it does or if there is no record."""
    date: float = 0
    """The modification time of the recipe's file.

    It is part of the content because Snakemake ignores a newer input whose checksum is unchanged.
    """

    @classmethod
    def read(cls, path: str | Path) -> Self:
        """Read a recipe from its JSON file."""
        return cls(**json.loads(Path(path).read_bytes()))

    @property
    def input_paths(self) -> list[str]:
        """The paths of all inputs."""
        return [path for paths in self.inputs.values() for path in paths]

    @property
    def output_paths(self) -> list[str]:
        """The paths of all declared outputs."""
        return [path for paths in self.outputs.values() for path in paths]

    @property
    def dependencies(self) -> dict[str, Any]:
        """The values, other than the input paths, that rerun the job when they change."""
        dependencies = {
            "stage": self.stage,
            "settings": self.settings,
            "code": self.code,
            "watch": self.watch,
        }
        return json.loads(json.dumps(dependencies))  # Tuples become lists, as in a record.
