"""Read and check the lists of rankers and classifiers in a config.

These types are kept out of `featpop.settings`, because ingest imports that module. They import the
learners, so any edit of a learner would then rerun ingest.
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
    """Return the name if it is safe to use in a file's path, and raise a ValueError if not."""
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_+-]{0,59}", name):
        raise ValueError(
            f"{name!r} cannot be a name; a name has up to 60 letters, digits and the signs _ + -,"
            " and starts with a letter"
        )
    return name


class Definition(Section):
    """A ranker or classifier that has parameters, or that is the user's own."""

    name: Annotated[str, AfterValidator(plain_name)]
    """The name under which the ranker or classifier appears in the results.

    It starts with a letter, and has up to 60 letters, digits and the signs `_`, `+` and `-`.
    Without `function` or `class`, it must be the name of a built-in ranker or classifier.
    """
    function: str | None = None
    """The import path of your own function, such as `my_rankers.spread`."""
    class_: str | None = Field(default=None, alias="class")
    """The import path of an estimator's class, to use in place of `function`.

    It may also be the name of a built-in ranker or classifier, so that you can compare two settings
    of it under different names.
    """
    params: dict[str, Any] = {}
    """The keyword arguments for the ranker or classifier, such as `{num_leaves: 63}`."""


def _expand_bare_name(entry: Any) -> Any:
    """Turn an entry that is only a name into the keys of a `Definition`."""
    if not isinstance(entry, str):
        return entry
    if "." in entry:
        raise ValueError(
            f"{entry!r} looks like an import path; give your own ranker or classifier a name,"
            f" as in {{name: mine, function: {entry}}}"
        )
    return {"name": entry}


def _to_component(definition: Definition) -> Component:
    if definition.function and definition.class_:
        raise ValueError(f"{definition.name} has both `function` and `class`; remove one of them")
    return Component(definition.name, definition.function or definition.class_, definition.params)


def _to_config_entry(name: str) -> Any:
    """Return a component as a config would write it: as its name alone, or else as a dict."""
    component = Component.of(name)
    details = {}
    if component.source != component:
        details["class"] = component.source
    if component.params:
        # JSON turns the keys of nested mappings into text, which is how a config gives them.
        details["params"] = json.loads(json.dumps(component.params))
    return {"name": str(component), **details} if details else str(component)


def check_known(components: list[str], choices: Collection[str]) -> list[str]:
    """Check a list of rankers or classifiers, and return it unchanged.

    Raise a ValueError if an entry is neither the user's own nor one of the built-in `choices`, or
    if two entries have the same name, ignoring case.
    """
    seen_names = set()
    for component in map(Component.of, components):
        if not component.is_user_defined and component.source not in choices:
            raise ValueError(
                f"unknown value {component.source!r}; {did_you_mean(component.source, choices)}"
            )
        if component.lower() in seen_names:
            raise ValueError(f"two are called {str(component)!r}; give each a different `name`")
        seen_names.add(component.lower())
    return components


def _check_classifiers(classifiers: list[str]) -> list[str]:
    return check_known(classifiers, LEARNERS)


def _check_rankers(rankers: list[str]) -> list[str]:
    return check_known(rankers, EVERY_RANKER)


# Pydantic reads an entry as a `Definition`, but the field then holds a `Component`, which is a str.
if TYPE_CHECKING:
    Entry = str
else:
    Entry = Annotated[
        Definition,
        BeforeValidator(_expand_bare_name, json_schema_input_type=str | Definition),
        AfterValidator(_to_component),
        PlainSerializer(_to_config_entry),
    ]
Components = Annotated[list[Entry], LIST]
"""A list whose entries are written as names or as `Definition`s, and become `Component`s."""
Classifiers = Annotated[Components, AfterValidator(_check_classifiers)]
Rankers = Annotated[Components, AfterValidator(_check_rankers)]
