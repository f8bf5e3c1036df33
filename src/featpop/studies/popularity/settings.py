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
    """The rankers that vote on the features.

    The default is the paper's seven. You can also list any of the `baselines`, or your own ranker.
    """
    top_n: Annotated[list[PositiveInt], LIST, NOT_EMPTY, PlainSerializer(_unwrap_single)] = [20]
    """The number of best features that each ranker lists.

    If you give several values, one figure compares them, and all other results use the first.
    """
    fst_a: Annotated[list[PositiveInt], LIST] = []
    """The number of rankers that must list a feature for it to enter an attack's agreement list.

    Each of several values gives its own list. By default, every number from a majority of the
    rankers up to all of them is used.
    """
    ds_a: Annotated[list[PositiveInt], LIST] = []
    """The number of attacks whose agreement lists must hold a feature for it to be popular.

    Each of several values gives its own list. By default, up to four numbers are used, spread
    evenly from 2 to the number of attacks. With a single attack, the default is 1.
    """
    classifiers: Annotated[Classifiers, NOT_EMPTY] = list(PAPER_CLASSIFIERS)
    """The classifiers with which each list of features is tested.

    The default is the paper's five. The report's main results use `lightgbm` if it is listed, and
    otherwise the first classifier.
    """
    methods: Annotated[list[Annotated[str, one_of(METHODS)]], LIST, NOT_EMPTY] = list(METHODS)
    """The ways to make a list of features.

    `paper` votes exactly as published, `calibrated` votes among the features that beat chance, and
    `shortlist` picks the few features that together detect all attacks best. You must include
    `paper` or `calibrated`.
    """
    protocols: Annotated[list[Annotated[str, one_of(PROTOCOLS)]], LIST, NOT_EMPTY] = list(PROTOCOLS)
    """The rows on which features are selected for the cross-validation.

    `paper` selects once on all rows, including the test rows. `nested` selects again in each fold,
    on its training rows alone.
    """
    shortlist_size: PositiveInt = 8
    """The largest number of features on the shortlist."""
    baselines: Components = []
    """The selectors to compare with the shortlist.

    Each selects up to `shortlist_size` features by itself. The built-in baselines are `anova_f`,
    `mutual_info`, `lasso`, `rfe`, `mrmr`, `shap`, `boruta` and `forward`, and any other ranker
    works too. By default, there are none.
    """
    lists: dict[Annotated[str, AfterValidator(plain_name)], Annotated[Names, NOT_EMPTY]] = {}
    """Fixed lists of features to test, such as `{mine: [duration, src_bytes]}`.

    Each entry maps a name of your choice to its features.
    """
    draws: int = Field(default=20, ge=2)
    """The number of times that each selection is repeated on a new undersample.

    It is repeated equally often with shuffled labels. These repeats measure how stable each list
    is, and what chance alone would select.
    """
    false_alarms: Share = 0.01
    """The share of normal rows that the saved detector may flag.

    The same rate sets the thresholds of the models for which F1 and MCC are reported.
    """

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
