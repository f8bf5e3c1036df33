"""A ranker or classifier as a config defines it: its name, its source and its parameters."""

import os
import sys
import sysconfig
import traceback
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pkgutil import resolve_name
from typing import Any, Self

from featpop.errors import InputError

_CONSTANTS = {"true": True, "false": False, "null": None, "~": None, "None": None}
"""The words that stand for Python's constants. `none` in lower case stays text."""

_LIBRARY_FOLDERS = (
    os.path.dirname(__file__),
    sysconfig.get_path("stdlib"),
    sysconfig.get_path("purelib"),
    sysconfig.get_path("platlib"),
)
"""The folders of featpop, of Python and of installed packages. All other code is the user's."""


class Component(str):
    """A ranker or classifier as a config defines it.

    A component is a string, namely its name, so it can stand wherever a plain name can. It also
    carries its source and parameters.

    Parameters
    ----------
    name : str
        The name under which the component appears in the results.
    source : str, callable or estimator, optional
        The name of a built-in ranker or classifier, or the import path of the user's own. From
        Python, it may also be the function, class or estimator itself. By default it is `name`.
    params : dict, optional
        The keyword arguments for the source. Text that spells a number, a truth value or null is
        converted to that value.

    Attributes
    ----------
    source : str, callable or estimator
        The source, which is never None.
    params : dict
        The keyword arguments, after conversion.

    Examples
    --------
    >>> deep = Component("deep", "lightgbm", {"num_leaves": "63"})
    >>> deep == "deep"
    True
    >>> deep.source, deep.params
    ('lightgbm', {'num_leaves': 63})
    >>> Component("chi2").source
    'chi2'
    """

    source: Any
    params: Mapping[str, Any]

    def __new__(cls, name: str, source: Any = None, params: Mapping[str, Any] = {}) -> Self:
        """Create the string, and attach its source and parameters."""
        component = super().__new__(cls, name)
        component.source = name if source is None else source
        component.params = _parse_literals(dict(params))
        return component

    @classmethod
    def of(cls, name: str) -> "Component":
        """Return a component as it is, and turn a plain name into one without parameters."""
        return name if isinstance(name, Component) else cls(name)

    @property
    def is_user_defined(self) -> bool:
        """Whether the source is an import path or an object, and not the name of a built-in."""
        return not isinstance(self.source, str) or "." in self.source or ":" in self.source

    def as_setting(self) -> dict[str, Any]:
        """Return the name, source and parameters as a dict, from which a job can rebuild it."""
        return {"name": str(self), "source": self.source, "params": dict(self.params)}

    def imported(self) -> Any:
        """Return the function, class or estimator of a user-defined component.

        An import path is looked up among the installed packages, and then in the working directory.
        """
        if not isinstance(self.source, str):
            return self.source
        search_working_directory()
        try:
            return resolve_name(self.source)
        except Exception as error:  # Importing runs the user's module, which may raise anything.
            message = f"{self}: cannot import {self.source}: {_describe_error(error)}."
            if isinstance(error, ModuleNotFoundError):
                message += f" The module must be installed, or lie in {os.getcwd()}."
            raise InputError(message) from error

    @contextmanager
    def explaining_failures(self) -> Iterator[None]:
        """Turn an exception in the `with` block into an `InputError` that names this component.

        A built-in component without parameters is exempt, since its failure is not the user's.
        """
        try:
            yield
        except InputError:
            raise
        except Exception as error:
            if not (self.is_user_defined or self.params):
                raise
            traceback.print_exc()  # The job's log keeps the whole traceback.
            raise InputError(f"{self} failed: {_describe_error(error)}") from error


def _describe_error(error: Exception) -> str:
    """Return the error on one line, with the last place where it passed through the user's code."""
    message = " ".join(str(error).split())[:300]
    description = f"{type(error).__name__}: {message}"
    user_frames = [
        frame
        for frame in traceback.extract_tb(error.__traceback__)
        if os.path.isabs(frame.filename) and not frame.filename.startswith(_LIBRARY_FOLDERS)
    ]
    if user_frames:
        last_frame = user_frames[-1]
        description += f" ({os.path.basename(last_frame.filename)}, line {last_frame.lineno})"
    return description


def search_working_directory() -> None:
    """Add the working directory to the end of `sys.path`, where its files cannot hide a library."""
    if os.getcwd() not in sys.path:
        sys.path.append(os.getcwd())


def _parse_literals(value: Any) -> Any:
    """Convert all text that spells a number, a truth value or null, within lists and dicts too.

    The keys of a dict are converted as well. A config's values arrive as text, and so do the keys
    of a job's JSON.

    >>> _parse_literals({"0": ["1e-3", "True", "none", "None", "5"]})
    {0: [0.001, True, 'none', None, 5]}
    """
    if isinstance(value, dict):
        return {_parse_literals(key): _parse_literals(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_parse_literals(item) for item in value]
    if not isinstance(value, str):
        return value
    for number_type in (int, float):
        with suppress(ValueError):
            return number_type(value)
    if value in _CONSTANTS:
        return _CONSTANTS[value]
    return _CONSTANTS.get(value.lower(), value)
