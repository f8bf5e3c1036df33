"""Errors that the user can fix, and the wording that their messages share."""

import sys
from collections.abc import Iterable
from difflib import get_close_matches
from typing import NoReturn


class InputError(ValueError):
    """Bad input or settings. The message names the place and the fix, and needs no traceback."""


def exit_process(message: str | None = None) -> NoReturn:
    """End the process. If there is a message, print it as an error and exit with status 1."""
    sys.exit(message and f"error: {message}")


def quoted_list(items: Iterable[object], most: int = 20) -> str:
    """Quote the first `most` items, each cut to 60 characters, and count the rest.

    >>> quoted_list(["a", "b", "c", "d"], most=2)
    "'a', 'b' and 2 more"
    """
    quoted = [repr(str(item)[:60]) for item in items]
    rest = f" and {len(quoted) - most:,} more" if len(quoted) > most else ""
    return ", ".join(quoted[:most]) + rest


def did_you_mean(word: str, choices: Iterable[str]) -> str:
    """Return a hint that suggests the choice closest to the word, or lists the choices if none is.

    >>> did_you_mean("sead", ["name", "seed"])
    "did you mean 'seed'?"
    >>> did_you_mean("xyz", ["name", "seed"])
    "choose from 'name', 'seed'"
    """
    choices = list(choices)
    matches = get_close_matches(word.lower(), choices, n=1, cutoff=0.5)
    return f"did you mean {matches[0]!r}?" if matches else f"choose from {quoted_list(choices)}"
