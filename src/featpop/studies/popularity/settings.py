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

RESERVED_LIST_NAMES = ("all", "rule", *METHODS)
"""The results use these names in their column `method`, so no baseline or given list may."""


def _unwrap_single(values: list[int]) -> list[int] | int:
    """Return a list's only value in place of the list, and a longer list as it is."""
    return values if len(values) > 1 else values[0]


class Popularity(Section):
    """The settings of the feature popularity study."""

    rankers: Annotated[Rankers, NOT_EMPTY] = list(RANKERS)
    """The rankers that vote on the features."""
    top_n: Annotated[list[PositiveInt], LIST, NOT_EMPTY, PlainSerializer(_unwrap_single)] = [20]
    """The length of a ranker's list. Several are compared, and all other results use the first."""
    fst_a: Annotated[list[PositiveInt], LIST] = []
    """How many rankers must list a feature. By default, each number from a majority up to all."""
    ds_a: Annotated[list[PositiveInt], LIST] = []
    """How many datasets must agree on a feature. By default, up to four numbers from 2 to all."""
    classifiers: Annotated[Classifiers, NOT_EMPTY] = list(PAPER_CLASSIFIERS)
    """The classifiers with which each list is tested."""
    methods: Annotated[list[Annotated[str, one_of(METHODS)]], LIST, NOT_EMPTY] = list(METHODS)
    """The ways to make a list of features. One of them must be `paper` or `calibrated`."""
    protocols: Annotated[list[Annotated[str, one_of(PROTOCOLS)]], LIST, NOT_EMPTY] = list(PROTOCOLS)
    """Where features are selected: `paper` uses all rows, and `nested` a fold's training rows."""
    shortlist_size: PositiveInt = 8
    """The most features on the shortlist."""
    baselines: Components = []
    """Rankers that each select up to `shortlist_size` features, to compare with the shortlist."""
    lists: dict[Annotated[str, AfterValidator(plain_name)], Annotated[Names, NOT_EMPTY]] = {}
    """Lists of features to test as they are, each under a name of your choice."""
    draws: int = Field(default=20, ge=2)
    """How often each selection is repeated on a new undersample, and with shuffled labels."""
    false_alarms: Share = 0.01
    """The share of normal rows that the saved detector and the evaluated models may flag."""

    @model_validator(mode="after")
    def _check_other_lists(self) -> Self:
        """Resolve the baselines, and check that they and the given lists can be evaluated."""
        self.baselines = [self._definition_of(Component.of(name)) for name in self.baselines]
        try:
            check_known(self.baselines, EVERY_RANKER)
        except ValueError as error:
            raise ValueError(f"baselines: {error}") from None
        taken_names = set(RESERVED_LIST_NAMES)
        for name in self.other_list_names:
            if name in taken_names:
                raise ValueError(
                    f"two lists would be called {name!r}; give yours another name under `lists` or"
                    " `baselines`"
                )
            taken_names.add(name)
        if self.baselines and "shortlist" not in self.methods:
            raise ValueError(
                "baselines are compared with the shortlist; add `shortlist` to `methods`"
            )
        return self

    def _definition_of(self, baseline: Component) -> Component:
        """Return the baseline, or, if it is only a name, the entry of `rankers` with that name."""
        is_only_a_name = baseline.source == baseline and not baseline.params
        if is_only_a_name and baseline in self.rankers:
            return Component.of(self.rankers[self.rankers.index(baseline)])
        return baseline

    @property
    def vote_methods(self) -> list[str]:
        """The configured methods that are votes, which are all but the shortlist."""
        return [method for method in self.methods if method in VOTES]

    @property
    def other_list_names(self) -> list[str]:
        """The names of the baselines, followed by those of the given lists."""
        return [str(name) for name in (*self.baselines, *self.lists)]

    # The config alone decides what the report leads with. To pick whatever scores best would be a
    # choice that is made on the test rows.

    @property
    def lead_method(self) -> str:
        """The method of the leading list: `shortlist`, else `calibrated`, else `paper`."""
        return next(method for method in reversed(METHODS) if method in self.methods)

    @property
    def lead_vote(self) -> str:
        """The vote to show where only one fits: `calibrated` if it is configured, else `paper`."""
        return "calibrated" if "calibrated" in self.methods else "paper"

    @property
    def lead_protocol(self) -> str:
        """The protocol of the main results: `nested` if it is configured, else `paper`."""
        return "nested" if "nested" in self.protocols else "paper"

    @property
    def lead_classifier(self) -> str:
        """The classifier of the main results: LightGBM if it is configured, else the first."""
        return "lightgbm" if "lightgbm" in self.classifiers else self.classifiers[0]

    def resolved(self, n_datasets: int) -> Self:
        """Return a copy in which `fst_a` and `ds_a` are sorted, or filled in if they were unset.

        Raise a `ValueError` if no method is a vote, or if a vote needs more voters than there are.
        """
        if not self.vote_methods:
            raise ValueError(
                "popularity.methods: the study needs at least one vote; add `paper` or `calibrated`"
            )
        fst_a = sorted(self.fst_a) or default_fst_a(len(self.rankers))
        _check_enough_voters("fst_a", fst_a[-1], "rankers", len(self.rankers))
        ds_a = sorted(self.ds_a) or default_ds_a(n_datasets)
        _check_enough_voters("ds_a", ds_a[-1], "datasets", n_datasets)
        return self.model_copy(update={"fst_a": fst_a, "ds_a": ds_a})


def _check_enough_voters(key: str, votes_needed: int, voters: str, n_voters: int) -> None:
    if votes_needed > n_voters:
        raise ValueError(
            f"popularity.{key}: {votes_needed} is above the number of {voters}; "
            f"the highest valid value is {n_voters}"
        )
