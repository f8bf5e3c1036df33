"""Show the progress of long steps."""

from collections.abc import Sized
from typing import Any

from tqdm import tqdm


def progress(title: str, items: Any = None, **options: Any) -> "tqdm[Any]":
    """Return a `tqdm` over the items that prints a line of progress about every ten seconds.

    It draws no moving bar, because several jobs share one terminal. The options are passed on to
    `tqdm`. Without items, call `update` on the result to report progress.
    """
    if isinstance(items, Sized) or "total" in options:
        line = "{desc}: {n_fmt}/{total_fmt}{unit} in {elapsed}, {remaining} left\n"
    else:
        line = "{desc}: {n_fmt}{unit} in {elapsed}\n"
    options = {"unit": "", "delay": 10, "mininterval": 10, "maxinterval": 60} | options
    return tqdm(items, desc=title, bar_format=line, **options)
