"""Building blocks of the config models."""

from collections.abc import Collection
from contextlib import suppress
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from featpop.errors import did_you_mean

PROTOCOLS = ("paper", "nested")
NOT_EMPTY = Field(min_length=1)


class Section(BaseModel):
    """A config section: unknown keys are errors, and a key with no value is unset."""

    model_config = ConfigDict(
        extra="forbid", coerce_numbers_to_str=True, use_attribute_docstrings=True
    )

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        keys = [field.alias or name for name, field in cls.model_fields.items()]
        for key in given:
            if key not in keys:
                raise ValueError(f"unknown key {key!r}; {did_you_mean(str(key), keys)}")
        return {key: value for key, value in given.items() if value is not None}


def one_of(choices: Collection[str]) -> AfterValidator:
    def check(value: str) -> str:
        if value not in choices:
            raise ValueError(f"unknown value {value!r}; {did_you_mean(value, choices)}")
        return value

    return AfterValidator(check)


def share(given: object) -> float:
    """
    >>> share("0.01"), share("0,5 %")
    (0.01, 0.005)
    """
    text = str(given).strip().replace(",", ".")
    with suppress(ValueError):
        if 0 < (value := float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)) < 1:
            return value
    raise ValueError(f"{given!r} is not a share between 0 and 1; write it like 0.01 or 1%")


Share = Annotated[float, BeforeValidator(share)]


def zone(name: str) -> str:
    from zoneinfo import available_timezones

    if name not in available_timezones():
        raise ValueError(f"unknown time zone {name!r}; write it like Europe/Paris or UTC")
    return name


def _as_list(given: Any) -> Any:
    if isinstance(given, str | int | float | dict):
        return [given]
    if isinstance(given, list | tuple):
        return [item for at, item in enumerate(given) if item not in given[:at]]
    return given


LIST = BeforeValidator(_as_list)
"""Takes one value for a list of one, and a repeated value once."""

Names = Annotated[list[str], LIST]
ValuesByColumn = dict[str, Annotated[Names, NOT_EMPTY]]
"""Cell values, by column."""
