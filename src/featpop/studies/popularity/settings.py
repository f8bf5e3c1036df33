"""The `popularity` section of the config."""

from typing import Annotated, Self

from pydantic import Field, PositiveInt

from featpop.learners import LEARNERS, PAPER_CLASSIFIERS
from featpop.selection import RANKERS
from featpop.selection.thresholds import default_ds_a, default_fst_a
from featpop.settings import LIST, Section, one_of

METHODS = ("paper",)
PROTOCOLS = ("paper",)
SOME = Field(min_length=1)


class Popularity(Section):
    rankers: Annotated[list[Annotated[str, one_of(RANKERS)]], LIST, SOME] = list(RANKERS)
    top_n: PositiveInt = 20
    """The length of a ranker's list."""
    fst_a: Annotated[list[PositiveInt], LIST] = []
    """How many rankers must list a feature. Unset: from a majority up to all."""
    ds_a: Annotated[list[PositiveInt], LIST] = []
    """How many datasets must agree. Unset: up to four values from 2 to all."""
    classifiers: Annotated[list[Annotated[str, one_of(LEARNERS)]], LIST, SOME] = list(
        PAPER_CLASSIFIERS
    )
    methods: Annotated[list[Annotated[str, one_of(METHODS)]], LIST, SOME] = list(METHODS)
    protocols: Annotated[list[Annotated[str, one_of(PROTOCOLS)]], LIST, SOME] = list(PROTOCOLS)

    def resolved(self, datasets: int) -> Self:
        """Fill in and check the thresholds, which depend on the number of voters."""
        levels = {}
        for key, given, voters, count, default in (
            ("fst_a", self.fst_a, "rankers", len(self.rankers), default_fst_a),
            ("ds_a", self.ds_a, "datasets", datasets, default_ds_a),
        ):
            levels[key] = sorted(given) or default(count)
            if levels[key][-1] > count:
                raise ValueError(
                    f"popularity.{key}: {levels[key][-1]} is above the number of {voters}; "
                    f"the highest valid value is {count}"
                )
        return self.model_copy(update=levels)
