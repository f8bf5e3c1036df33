"""The `transfer` section of the config."""

import math
from typing import Annotated

from pydantic import Field, PositiveInt

from featpop.selection import RANKERS
from featpop.selection.component_settings import Rankers
from featpop.settings import LIST, NOT_EMPTY, Section, Share

SETTING_TITLES = {
    "frozen": "Nothing",
    "local_normal": "Normal rows only",
    "few_labels": "Normal rows and {labels} per attack",
    "own_labels": "Normal rows and up to {labels} per attack",
}
"""The title that the report gives each setting.

In this study, a *setting* says what the detector gets from the network that is left out.
"""


class Transfer(Section):
    """The options of the study across networks."""

    rankers: Annotated[Rankers, NOT_EMPTY] = list(RANKERS)
    """The rankers that vote on the features of each attack.

    A feature needs the votes of a majority. The choices are those of `popularity.rankers`.
    """
    top_n: PositiveInt = 10
    """The number of best features that each ranker lists.

    It is limited to a third of all features, because longer lists would make every feature popular.
    """
    shortlist_size: PositiveInt = 8
    """The largest number of features on the shortlist."""
    labels: Annotated[list[Annotated[int, Field(ge=1, le=400)]], LIST, NOT_EMPTY] = [1, 5, 25]
    """The numbers of labelled attack rows to try in the setting `few_labels`.

    In that setting, the detector gets this many rows of each attack of the network on which it is
    tested. Each number may be from 1 to 400.
    """
    normal_rows: int = Field(default=4000, ge=30, le=100_000)
    """The largest number of normal rows that a detector gets from the network under test."""
    fewest_rows: int = Field(default=30, ge=4)
    """The number of rows that an attack needs in order to be ranked and tested.

    An attack with fewer rows is still used for training.
    """
    repeats: int = Field(default=5, ge=1, le=100)
    """How many times each network is tested, each time with newly drawn rows."""
    false_alarms: Share = 0.01
    """The share of normal rows that a detector may flag."""

    def ranker_list_length(self, n_features: int) -> int:
        """Return `top_n`, but at most a third of the features, rounded up.

        If a ranker's list held most of the features, every feature would be popular.
        """
        return min(self.top_n, math.ceil(n_features / 3))
