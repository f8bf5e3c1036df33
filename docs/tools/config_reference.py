"""Describe the config's keys, from the Pydantic models and the docstrings of their fields."""

from collections.abc import Iterator
from typing import Any, get_args

from markup import definition
from pydantic.fields import FieldInfo

from featpop.config import Config
from featpop.settings import Section


def config_blocks() -> dict[str, str]:
    """Return a list of keys for each model of the config, by the name of the model's class."""
    models = set(models_in(Config))
    return {
        model.__name__: "\n".join(
            _describe_key(name, model.model_fields[name]) for name in _keys_to_list(model, models)
        )
        for model in models
    }


def models_in(annotation: Any) -> Iterator[type[Section]]:
    """Yield every model that occurs in a type, at any depth. A model may be yielded repeatedly."""
    if isinstance(annotation, type) and issubclass(annotation, Section):
        yield annotation
        inner_types = [field.annotation for field in annotation.model_fields.values()]
    else:
        inner_types = list(get_args(annotation))
    for inner_type in inner_types:
        yield from models_in(inner_type)


def _keys_to_list(model: type[Section], documented_models: set[type[Section]]) -> list[str]:
    """Return a model's own keys, followed by those that it inherits from an undocumented model."""
    parent = model.__mro__[1]
    inherited = list(getattr(parent, "model_fields", {}))
    own = [name for name in model.model_fields if name not in inherited]
    return own if parent in documented_models else own + inherited


def _describe_key(name: str, field: FieldInfo) -> str:
    """Return the list item for one key."""
    details = "; ".join(detail for detail in (_default(field), _limits(field)) if detail)
    return definition(field.alias or name, details, field.description or "")


def _default(field: FieldInfo) -> str:
    """Return the words on a key's default. An empty default is left to the key's description."""
    if field.is_required():
        return "required"
    if field.default in (None, [], {}) or isinstance(field.default, Section):
        return ""
    return f"default: `{_as_yaml(field.default)}`"


def _limits(field: FieldInfo) -> str:
    """Return the words on a number's range, unless it need only be positive or not negative."""
    lowest = next((item.ge for item in field.metadata if hasattr(item, "ge")), None)
    highest = next((item.le for item in field.metadata if hasattr(item, "le")), None)
    if highest is None:
        return f"at least {lowest}" if lowest else ""
    return f"at most {highest}" if lowest is None else f"from {lowest} to {highest}"


def _as_yaml(value: object) -> str:
    """Return a default as a config would write it. featpop reads scalars without quotes as text."""
    if isinstance(value, list):
        return f"[{', '.join(map(_as_yaml, value))}]"
    return str(value).lower() if isinstance(value, bool) else str(value)
