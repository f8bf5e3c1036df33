"""Progress of long steps."""

from collections.abc import Sized
from typing import Any

from tqdm import tqdm


def progress(title: str, items: Any = None, **options: Any) -> "tqdm[Any]":
    """A line every ten seconds, and no moving bar, since jobs share one terminal."""
    line = "{desc}: {n_fmt}/{total_fmt}{unit} in {elapsed}, {remaining} left\n"
    if not isinstance(items, Sized) and "total" not in options:
        line = "{desc}: {n_fmt}{unit} in {elapsed}\n"
    options = {"unit": "", "delay": 10, "mininterval": 10, "maxinterval": 60} | options
    return tqdm(items, desc=title, bar_format=line, **options)
