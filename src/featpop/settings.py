"""The base class, types and validators from which the config's Pydantic models are built."""

from collections.abc import Collection
from contextlib import suppress
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from featpop.errors import did_you_mean

PROTOCOLS = ("paper", "nested")
"""Where features may be selected: on all rows, or on each fold's training rows alone."""

NOT_EMPTY = Field(min_length=1)
"""An annotation that refuses an empty list."""


class Section(BaseModel):
    """A group of keys in a config. An unknown key is an error, and one without a value is unset."""

    model_config = ConfigDict(
        extra="forbid", coerce_numbers_to_str=True, use_attribute_docstrings=True
    )

    @model_validator(mode="before")
    @classmethod
    def _check_keys(cls, values: Any) -> Any:
        """Refuse an unknown key with a suggestion, and drop the keys whose value is None."""
        if not isinstance(values, dict):
            return values
        known_keys = [field.alias or name for name, field in cls.model_fields.items()]
        for key in values:
            if key not in known_keys:
                raise ValueError(f"unknown key {key!r}; {did_you_mean(str(key), known_keys)}")
        return {key: value for key, value in values.items() if value is not None}


def one_of(choices: Collection[str]) -> AfterValidator:
    """Return a validator that accepts only these choices, and suggests one for a misspelt value."""

    def check(value: str) -> str:
        if value not in choices:
            raise ValueError(f"unknown value {value!r}; {did_you_mean(value, choices)}")
        return value

    return AfterValidator(check)


def parse_share(value: object) -> float:
    """Convert a fraction or a percentage to a number that lies strictly between 0 and 1.

    >>> parse_share("0.01"), parse_share("0,5 %")
    (0.01, 0.005)
    """
    text = str(value).strip().replace(",", ".")
    divisor = 100 if text.endswith("%") else 1
    with suppress(ValueError):
        share = float(text.removesuffix("%")) / divisor
        if 0 < share < 1:
            return share
    raise ValueError(f"{value!r} is not a share between 0 and 1; write it like 0.01 or 1%")


Share = Annotated[float, BeforeValidator(parse_share)]
"""A number between 0 and 1, which a config may also give as a percentage."""


def check_timezone(name: str) -> str:
    """Return the name if it is that of a known time zone, and raise a `ValueError` otherwise."""
    from zoneinfo import available_timezones

    if name not in available_timezones():
        raise ValueError(f"unknown time zone {name!r}; write it like Europe/Paris or UTC")
    return name


def _as_list(value: Any) -> Any:
    """Wrap a single value in a list, or drop the repeated items of a list."""
    if isinstance(value, str | int | float | dict):
        return [value]
    if isinstance(value, list | tuple):
        # A set would not do, because an item may be a dict.
        return [item for i, item in enumerate(value) if item not in value[:i]]
    return value


LIST = BeforeValidator(_as_list)
"""An annotation for lists that accepts a single value as a list of one, and drops repeats."""

Names = Annotated[list[str], LIST]
"""A list of distinct texts, which a config may also give as a single text."""

ValuesByColumn = dict[str, Annotated[Names, NOT_EMPTY]]
"""One or more cell values for each of some columns, by the column's name."""
