"""A config's lists of rankers and classifiers.

They are not in `featpop.settings`, which ingest imports, or editing a learner would rerun ingest.
"""

import json
import re
from collections.abc import Collection
from typing import TYPE_CHECKING, Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field, PlainSerializer

from featpop.components import Component
from featpop.errors import did_you_mean
from featpop.learners.catalog import LEARNERS
from featpop.selection import EVERY_RANKER
from featpop.settings import LIST, Section


def plain_name(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_+-]{0,59}", name):
        raise ValueError(f"{name!r}: a name has up to 60 letters, digits and _ + -, a letter first")
    return name


class Definition(Section):
    name: Annotated[str, AfterValidator(plain_name)]
    function: str | None = None
    """The import path of a function, as in my_rankers.spread."""
    class_: str | None = Field(default=None, alias="class")
    """The import path of an estimator's class, or a built-in's name."""
    params: dict[str, Any] = {}


def _method(given: Definition) -> Component:
    if given.function and given.class_:
        raise ValueError(f"{given.name} has both `function` and `class`")
    return Component(given.name, given.function or given.class_, given.params)


def _as_written(name: str) -> Any:
    method = Component.of(name)
    written = {"class": method.source} if method.source != method else {}
    written |= {"params": json.loads(json.dumps(method.params))} if method.params else {}
    return {"name": str(method), **written} if written else str(method)


def _definition(given: Any) -> Any:
    if isinstance(given, str) and "." in given:
        raise ValueError(f"give your own a name, as in {{name: mine, function: {given}}}")
    return {"name": given} if isinstance(given, str) else given


def check_known(methods: list[str], choices: Collection[str]) -> list[str]:
    for at, method in enumerate(map(Component.of, methods)):
        if not method.is_user_defined and method.source not in choices:
            raise ValueError(
                f"unknown value {method.source!r}; {did_you_mean(method.source, choices)}"
            )
        if method.lower() in map(str.lower, methods[:at]):
            raise ValueError(f"two are called {str(method)!r}; give each a `name` of its own")
    return methods


if TYPE_CHECKING:
    Entry = str
else:
    Entry = Annotated[
        Definition,
        BeforeValidator(_definition, json_schema_input_type=str | Definition),
        AfterValidator(_method),
        PlainSerializer(_as_written),
    ]
Components = Annotated[list[Entry], LIST]
"""Each is written as a name or a `Definition`, and becomes a `Component`."""
Classifiers = Annotated[Components, AfterValidator(lambda given: check_known(given, LEARNERS))]
Rankers = Annotated[Components, AfterValidator(lambda given: check_known(given, EVERY_RANKER))]
