"""The `transfer` section of the config."""

from typing import Annotated

from pydantic import Field, PositiveInt

from featpop.selection import RANKERS
from featpop.selection.component_settings import Rankers
from featpop.settings import LIST, NOT_EMPTY, Section, Share

SETTINGS = {
    "frozen": "Nothing",
    "local_normal": "Normal rows",
    "few_labels": "And {labels}",
    "own_labels": "And up to {labels}",
}
"""What the detector gets from the network that is left out."""


class Transfer(Section):
    rankers: Annotated[Rankers, NOT_EMPTY] = list(RANKERS)
    top_n: PositiveInt = 10
    """The length of a ranker's list, unless that is over a third of the features."""
    shortlist_size: PositiveInt = 8
    """The most features on the shortlist."""
    labels: Annotated[list[Annotated[int, Field(ge=1, le=400)]], LIST, NOT_EMPTY] = [1, 5, 25]
    """How many labelled rows of each local attack `few_labels` tries."""
    normal_rows: int = Field(default=4000, ge=30, le=100_000)
    """The most local normal rows that a detector gets."""
    fewest_rows: int = Field(default=30, ge=4)
    """An attack with fewer rows is learned from, but neither ranked nor tested."""
    repeats: int = Field(default=5, ge=1, le=100)
    false_alarms: Share = 0.01
    """The share of normal rows that a detector may flag."""

    def listed(self, features: int) -> int:
        """The length of a ranker's list. If it held most features, each would be popular."""
        return min(self.top_n, -(-features // 3))
