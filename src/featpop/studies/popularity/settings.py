"""The `popularity` section of the config."""

from typing import Annotated, Self

from pydantic import AfterValidator, Field, PlainSerializer, PositiveInt, model_validator

from featpop.components import Component
from featpop.learners.catalog import PAPER_CLASSIFIERS
from featpop.selection import EVERY_RANKER, METHODS, RANKERS, VOTES
from featpop.selection.chance.thresholds import default_ds_a, default_fst_a
from featpop.selection.component_settings import (
    Classifiers,
    Components,
    Rankers,
    check_known,
    plain_name,
)
from featpop.settings import LIST, NOT_EMPTY, PROTOCOLS, Names, Section, Share, one_of


def _one_alone(values: list[int]) -> list[int] | int:
    return values if len(values) > 1 else values[0]


class Popularity(Section):
    rankers: Annotated[Rankers, NOT_EMPTY] = list(RANKERS)
    top_n: Annotated[list[PositiveInt], LIST, NOT_EMPTY, PlainSerializer(_one_alone)] = [20]
    """The length of a ranker's list. Several are compared, and the first serves everything else."""
    fst_a: Annotated[list[PositiveInt], LIST] = []
    """How many rankers must list a feature. Unset: from a majority up to all."""
    ds_a: Annotated[list[PositiveInt], LIST] = []
    """How many datasets must agree. Unset: up to four values from 2 to all."""
    classifiers: Annotated[Classifiers, NOT_EMPTY] = list(PAPER_CLASSIFIERS)
    methods: Annotated[list[Annotated[str, one_of(METHODS)]], LIST, NOT_EMPTY] = list(METHODS)
    protocols: Annotated[list[Annotated[str, one_of(PROTOCOLS)]], LIST, NOT_EMPTY] = list(PROTOCOLS)
    shortlist_size: PositiveInt = 8
    """The most features on the shortlist."""
    baselines: Components = []
    """Rankers that each select as many features alone, to be compared with the shortlist."""
    lists: dict[Annotated[str, AfterValidator(plain_name)], Annotated[Names, NOT_EMPTY]] = {}
    """Lists of features to test as they are, by a name for each."""
    draws: int = Field(default=20, ge=2)
    """How many more undersamples, and how many shuffles, measure each list's chance."""
    false_alarms: Share = 0.01
    """The share of normal rows that the saved detector may flag."""

    @model_validator(mode="after")
    def _distinct_lists(self) -> Self:
        # A baseline that is only a name may be one that `rankers` defines.
        defined = {ranker: ranker for ranker in self.rankers}
        self.baselines = [
            defined.get(name, name) if name.source == name and not name.params else name
            for name in map(Component.of, self.baselines)
        ]
        try:
            check_known(self.baselines, EVERY_RANKER)
        except ValueError as error:
            raise ValueError(f"baselines: {error}") from None
        names = ["all", "rule", *METHODS, *self.others]
        for name in (name for at, name in enumerate(names) if name in names[:at]):
            raise ValueError(f"two lists would be called {str(name)!r}; rename yours")
        if self.baselines and "shortlist" not in self.methods:
            raise ValueError("baselines are compared with the shortlist; add it to `methods`")
        return self

    @property
    def voting(self) -> list[str]:
        return [method for method in self.methods if method in VOTES]

    @property
    def others(self) -> list[str]:
        """The names of the lists that no method of featpop's makes."""
        return list(map(str, [*self.baselines, *self.lists]))

    # What the report leads with is fixed here: picking the best would pick on test rows.

    @property
    def lead_method(self) -> str:
        return next(method for method in reversed(METHODS) if method in self.methods)

    @property
    def lead_vote(self) -> str:
        return "calibrated" if "calibrated" in self.methods else "paper"

    @property
    def lead_protocol(self) -> str:
        return "nested" if "nested" in self.protocols else "paper"

    @property
    def lead_classifier(self) -> str:
        return "lightgbm" if "lightgbm" in self.classifiers else self.classifiers[0]

    def resolved(self, datasets: int) -> Self:
        """Fill in and check the thresholds, which depend on the number of voters."""
        if not self.voting:
            raise ValueError("popularity.methods: add `paper` or `calibrated`, for the votes")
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
