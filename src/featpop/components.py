"""A ranker or classifier as a config names it: built in, or the user's own, and with parameters."""

import os
import sys
import sysconfig
import traceback
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pkgutil import resolve_name
from typing import Any, Self

from featpop.errors import InputError

_WORDS = {"true": True, "false": False, "null": None, "~": None, "None": None}
_LIBRARIES = (os.path.dirname(__file__), *map(sysconfig.get_path, ("stdlib", "purelib", "platlib")))


class Component(str):
    """A ranker's or classifier's name, as a string that also has its `source` and `params`.

    >>> Component("deep", "lightgbm", {"num_leaves": 63}).upper(), Component("chi2").source
    ('DEEP', 'chi2')
    """

    source: Any
    """A built-in's name, an import path, or in Python the function or estimator itself."""
    params: Mapping[str, Any]

    def __new__(cls, name: str, source: Any = None, params: Mapping[str, Any] = {}) -> Self:
        method = super().__new__(cls, name)
        method.source, method.params = name if source is None else source, _typed(dict(params))
        return method

    @classmethod
    def of(cls, name: str) -> "Component":
        return name if isinstance(name, Component) else cls(name)

    @property
    def is_user_defined(self) -> bool:
        return not isinstance(self.source, str) or "." in self.source.replace(":", ".")

    def as_setting(self) -> dict[str, Any]:
        """What a job needs to make it again."""
        return {"name": str(self), "source": self.source, "params": dict(self.params)}

    def imported(self) -> Any:
        """The user's own function, class or estimator."""
        if not isinstance(self.source, str):
            return self.source
        search_working_directory()
        try:
            return resolve_name(self.source)
        except Exception as error:  # it runs the user's module
            cure = f" The module must be installed, or lie in {os.getcwd()}."
            raise InputError(
                f"{self}: cannot import {self.source}: {_described(error)}."
                + cure * isinstance(error, ModuleNotFoundError)
            ) from error

    @contextmanager
    def explaining_failures(self) -> Iterator[None]:
        """Turn a failure of the user's code or parameters into a line that names the method."""
        try:
            yield
        except InputError:
            raise
        except Exception as error:
            if not (self.is_user_defined or self.params):
                raise
            traceback.print_exc()  # for the job's log
            raise InputError(f"{self} failed: {_described(error)}") from error


def _described(error: Exception) -> str:
    """The error on one line, with the last place where it passed through the user's own code."""
    places = [
        f" ({os.path.basename(frame.filename)}, line {frame.lineno})"
        for frame in traceback.extract_tb(error.__traceback__)
        if os.path.isabs(frame.filename) and not frame.filename.startswith(_LIBRARIES)
    ]
    return f"{type(error).__name__}: {' '.join(str(error).split())[:300]}{''.join(places[-1:])}"


def search_working_directory() -> None:
    """Append the working directory to `sys.path`, where its files cannot hide a library."""
    if os.getcwd() not in sys.path:
        sys.path.append(os.getcwd())


def _typed(given: Any) -> Any:
    """Turn text that spells a number, a truth value or null into one, in keys too.

    A config's values arrive as text, and so do the keys of a job's JSON.

    >>> _typed({"0": ["1e-3", "True", "none", "None", "5"]})
    {0: [0.001, True, 'none', None, 5]}
    """
    if isinstance(given, dict):
        return {_typed(key): _typed(value) for key, value in given.items()}
    if isinstance(given, list | tuple):
        return list(map(_typed, given))
    if not isinstance(given, str):
        return given
    for number in (int, float):
        with suppress(ValueError):
            return number(given)
    return _WORDS.get(given, _WORDS.get(given.lower(), given))
