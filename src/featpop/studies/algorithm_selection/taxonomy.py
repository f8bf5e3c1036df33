"""Step 1, from a task to the techniques that suit it, and step 2's rules of thumb."""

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


class Technique(Section):
    approach: str
    needs: Names = []
    fewest_rows: int | None = None
    most_rows: int | None = None
    learner: Annotated[str, one_of(LEARNERS)] | None = None


class Rule(Section):
    when: Annotated[str, one_of((*META_FEATURES, "discrete_share"))] | None = None
    above: float | None = None
    below: float | None = None
    ranking: Names
    why: str

    @model_validator(mode="after")
    def _one_test(self) -> Self:
        if [self.above, self.below].count(None) != (1 if self.when else 2):
            raise ValueError("`when` goes with one of `above` and `below`")
        return self

    def test(self, facts: Mapping[str, float]) -> tuple[bool, str]:
        """Whether it holds, and that in words."""
        if not self.when:
            return True, ""
        side, limit = ("below", self.below) if self.above is None else ("above", self.above)
        value = facts[self.when]
        holds = value > (limit or 0) if side == "above" else value < (limit or 0)
        return holds, f"{self.when} is {'' if holds else 'not '}{side} {limit:,.12g}"


class Taxonomy(Section):
    tasks: dict[str, Names]
    approaches: dict[str, Names]
    techniques: dict[str, Technique]
    rules: Annotated[list[Rule], NOT_EMPTY]

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        named = [(own.approach, self.approaches) for own in self.techniques.values()]
        for name, known in named + [(n, self.techniques) for r in self.rules for n in r.ranking]:
            if name not in known:
                raise ValueError(f"{name!r} is not defined; {did_you_mean(name, known)}")
        if self.rules[-1].when:
            raise ValueError("rules: the last must have no `when`, so that one always holds")
        return self

    def approaches_for(self, task: str) -> list[str]:
        if task not in self.tasks:
            raise InputError(
                f"algorithm_selection.task: {task!r}? {did_you_mean(task, self.tasks)}"
            )
        return [name for name, own in self.approaches.items() if {*own} & {*self.tasks[task]}]

    def objection(
        self, name: str, task: str, resources: Collection[str], rows: float | None = None
    ) -> str | None:
        """Why a technique is out, if it is."""
        technique = self.techniques[name]
        if technique.approach not in self.approaches_for(task):
            return f"is not for the task {task}"
        have = {"labels", *map(str.casefold, resources)}
        if lacking := [need for need in technique.needs if need.casefold() not in have]:
            return f"needs {', '.join(lacking)}"
        if rows and rows < (technique.fewest_rows or 0):
            return f"needs {technique.fewest_rows:,} rows"
        if rows and rows > (technique.most_rows or rows):
            return f"takes at most {technique.most_rows:,} rows"
        return None

    def candidates(self, task: str, resources: Collection[str]) -> dict[str, str]:
        """The techniques to run, and the learner of each."""
        found = {
            name: own.learner
            for name, own in self.techniques.items()
            if own.learner and not self.objection(name, task, resources)
        }
        if len(found) < 2:
            raise InputError(
                f"algorithm_selection: the task {task!r} leaves fewer than two techniques that have"
                " a learner. Add some under algorithm_selection.taxonomy."
            )
        return found

    def rank(self, meta: Mapping[str, float], among: Sequence[str]) -> tuple[list[str], str]:
        """The rules of thumb's ranking, and the way to it."""
        facts, path = {**meta, "discrete_share": meta["discrete"] / (meta["columns"] - 1)}, []
        for rule in self.rules:
            holds, said = rule.test(facts)
            path += [said] * bool(said)
            if holds:
                break
        ranking = [name for name in dict.fromkeys([*rule.ranking, *among]) if name in among]
        return ranking, ": ".join(filter(None, [", ".join(path), rule.why]))


def load_taxonomy(extension: str | None = None) -> Taxonomy:
    return read_yaml(Taxonomy, [Path(__file__).with_suffix(".yaml"), *filter(None, [extension])])
