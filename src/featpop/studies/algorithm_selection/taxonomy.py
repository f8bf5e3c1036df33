"""The taxonomy, which leads from a task to the techniques that suit it, and the rules of thumb.

The taxonomy is step 1 of the paper. The rules of thumb rank its techniques in step 2.
"""

from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Annotated, Self

from pydantic import model_validator

from featpop.errors import InputError, did_you_mean
from featpop.learners.catalog import LEARNERS
from featpop.settings import NOT_EMPTY, Names, Section, one_of
from featpop.yamlfile import read_yaml

META_FEATURES = (
    "rows",
    "columns",
    "rows_per_column",
    "discrete",
    "most_factors",
    "fewest_factors",
    "mean_factors",
    "continuous",
    "gradient_mean",
    "gradient_min",
    "gradient_max",
    "gradient_sd",
)
"""The names of the numbers that describe a data set. The module `meta_features` computes them."""


class Technique(Section):
    """One technique of analysis, such as the random forest."""

    approach: str
    """The analytical approach that the technique belongs to, such as `classification`."""
    needs: Names = []
    """What the technique needs: `labels`, or any of the config's `resources`."""
    fewest_rows: int | None = None
    """The technique is not recommended for a data set with fewer rows."""
    most_rows: int | None = None
    """The technique is not recommended for a data set with more rows."""
    learner: Annotated[str, one_of(LEARNERS)] | None = None
    """The classifier that implements the technique. Without one, the study cannot run it."""


class RuleOfThumb(Section):
    """A ranking of techniques, and the condition on a data set under which it applies."""

    when: Annotated[str, one_of((*META_FEATURES, "discrete_share"))] | None = None
    """The meta-feature that is compared with `above` or `below`. Without one, the rule holds."""
    above: float | None = None
    below: float | None = None
    ranking: Names
    """The names of techniques, the best first."""
    why: str
    """The reason for the ranking, which the report quotes."""

    @model_validator(mode="after")
    def _check_condition(self) -> Self:
        n_limits = sum(limit is not None for limit in (self.above, self.below))
        if n_limits != (1 if self.when else 0):
            raise ValueError(
                "a rule with `when` needs exactly one of `above` and `below`, and a rule without"
                " `when` takes neither"
            )
        return self

    def test(self, meta_features: Mapping[str, float]) -> tuple[bool, str]:
        """Return whether the rule holds for a data set, and a phrase that says so.

        The phrase is like "rows is not above 10,000". It is empty for a rule without a condition.
        """
        if not self.when:
            return True, ""
        value = meta_features[self.when]
        if self.above is not None:
            holds = value > self.above
            condition = f"above {self.above:,.12g}"
        else:
            assert self.below is not None
            holds = value < self.below
            condition = f"below {self.below:,.12g}"
        verb = "is" if holds else "is not"
        return holds, f"{self.when} {verb} {condition}"


class Taxonomy(Section):
    """The content of `taxonomy.yaml`, with any extension of the user's."""

    tasks: dict[str, Names]
    """The categories of analysis that each task calls for, such as `predictive`."""
    approaches: dict[str, Names]
    """The categories of analysis that each approach serves."""
    techniques: dict[str, Technique]
    rules: Annotated[list[RuleOfThumb], NOT_EMPTY]
    """The rules of thumb. The first one that holds gives the ranking."""

    @model_validator(mode="after")
    def _check_consistency(self) -> Self:
        for technique in self.techniques.values():
            _check_defined(technique.approach, self.approaches)
        for rule in self.rules:
            for name in rule.ranking:
                _check_defined(name, self.techniques)
        if self.rules[-1].when:
            raise ValueError("rules: the last rule must have no `when`, so that one always holds")
        return self

    def approaches_for(self, task: str) -> list[str]:
        """Return the approaches that serve any of the task's categories of analysis."""
        if task not in self.tasks:
            raise InputError(
                f"algorithm_selection.task: the taxonomy has no task {task!r};"
                f" {did_you_mean(task, self.tasks)}"
            )
        task_categories = set(self.tasks[task])
        return [
            approach
            for approach, categories in self.approaches.items()
            if task_categories.intersection(categories)
        ]

    def objection(
        self, name: str, task: str, resources: Collection[str], n_rows: float | None = None
    ) -> str | None:
        """Return why a technique is unsuitable, such as "needs gpu", or None if it is suitable.

        Without `n_rows`, the technique's limits on the size of a data set are ignored.
        """
        technique = self.techniques[name]
        if technique.approach not in self.approaches_for(task):
            return f"is not for the task {task}"
        available = {"labels", *map(str.casefold, resources)}
        if lacking := [need for need in technique.needs if need.casefold() not in available]:
            return f"needs {', '.join(lacking)}"
        if n_rows and technique.fewest_rows and n_rows < technique.fewest_rows:
            return f"needs {technique.fewest_rows:,} rows"
        if n_rows and technique.most_rows and n_rows > technique.most_rows:
            return f"takes at most {technique.most_rows:,} rows"
        return None

    def candidates(self, task: str, resources: Collection[str]) -> dict[str, str]:
        """Return the learner of each suitable technique that has one, by the technique's name.

        These are the algorithms that the study runs and ranks, so fewer than two are an error.
        """
        learners = {
            name: technique.learner
            for name, technique in self.techniques.items()
            if technique.learner and not self.objection(name, task, resources)
        }
        if len(learners) < 2:
            raise InputError(
                f"algorithm_selection: the task {task!r} leaves fewer than two techniques that have"
                " a learner. Add some under algorithm_selection.taxonomy."
            )
        return learners

    def rank(
        self, meta_features: Mapping[str, float], algorithms: Sequence[str]
    ) -> tuple[list[str], str]:
        """Return the algorithms as the rules of thumb rank them for a data set, and the reason.

        The reason lists every condition that was tested, and ends with the deciding rule's `why`.
        Algorithms that this rule does not name come last.
        """
        n_features = meta_features["columns"] - 1  # One column is the label.
        meta_features = {**meta_features, "discrete_share": meta_features["discrete"] / n_features}
        tested_conditions = []
        for rule in self.rules:
            holds, phrase = rule.test(meta_features)
            if phrase:
                tested_conditions.append(phrase)
            if holds:
                break
        ranked_first = dict.fromkeys([*rule.ranking, *algorithms])
        ranking = [name for name in ranked_first if name in algorithms]
        clauses = [", ".join(tested_conditions), rule.why]
        return ranking, ": ".join(clause for clause in clauses if clause)


def _check_defined(name: str, defined_names: Collection[str]) -> None:
    if name not in defined_names:
        raise ValueError(f"{name!r} is not defined; {did_you_mean(name, defined_names)}")


def load_taxonomy(extension: str | None = None) -> Taxonomy:
    """Read the built-in taxonomy. The keys of the file `extension` add to it or replace its own."""
    paths: list[str | Path] = [Path(__file__).with_suffix(".yaml")]
    if extension:
        paths.append(extension)
    return read_yaml(Taxonomy, paths)
