"""The layout of `reproduction.yaml`, in which a study lists the claims of its paper."""

import re
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field

from featpop.settings import Section
from featpop.yamlfile import read_yaml


class Claim(Section):
    """One value that a paper publishes."""

    claim: str
    """What the value is, in words."""
    source: str
    """The table or section of the paper that gives the value."""
    published: str
    """The value. A number's last digit says how it was rounded."""
    bound: Literal["at most", "at least"] | None = None
    """Set if the paper gives only a bound on the value."""
    needs: list[str]
    """The keys of the `Paper.inputs` without which the claim cannot be tested."""
    measure: str | None = None
    """The method of the study's `PaperRun` that observes the value, if any run can."""
    of: dict[str, Annotated[int | str, Field(union_mode="left_to_right")]] = {}
    """The keyword arguments of that method."""

    @property
    def published_text(self) -> str:
        """The published value, with the words that make it a bound if it is one."""
        return f"{self.bound} {self.published}" if self.bound else self.published


class Paper(Section):
    """The claims of one paper, and the inputs that they need."""

    citation: str
    inputs: dict[str, str]
    """A phrase for each kind of data or setting that a claim may need."""
    claims: list[Claim]

    @property
    def short_citation(self) -> str:
        """The first author and the year, such as `Zuech et al. 2022`."""
        first_author = self.citation.split(",")[0]
        return " ".join([first_author, "et al.", *re.findall(r", (\d{4})\b", self.citation)[:1]])


def read_paper(module_file: str) -> Paper:
    """Read the YAML file that has the same name as this module.

    That name makes the file part of the module's fingerprint, so editing a claim reruns its job.
    """
    return read_yaml(Paper, [Path(module_file).with_suffix(".yaml")])
