"""Errors that the user can cure, and the wording that they share."""

import gc
import sys
from collections.abc import Iterable
from difflib import get_close_matches
from typing import NoReturn


class InputError(ValueError):
    """Bad input or settings. The message names the place and the cure, and needs no traceback."""


def exit_process(message: str | None = None) -> NoReturn:
    """End the process, with an error if there is a message."""
    gc.freeze()  # else the last collection takes a third of a second among the libraries' objects
    sys.exit(message and f"error: {message}")


def quoted_list(items: Iterable[object], most: int = 20) -> str:
    """Quote the first few items and count the rest."""
    quoted = [repr(str(item)[:60]) for item in items]
    rest = f" and {len(quoted) - most:,} more" if len(quoted) > most else ""
    return ", ".join(quoted[:most]) + rest


def did_you_mean(word: str, choices: Iterable[str]) -> str:
    """Suggest the choice that was probably meant, or else list them."""
    valid = list(choices)
    close = get_close_matches(word.lower(), valid, n=1, cutoff=0.5)
    return f"did you mean {close[0]!r}?" if close else f"choose from {quoted_list(valid)}"
