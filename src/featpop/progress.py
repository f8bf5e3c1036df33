"""Progress of long steps."""

from typing import Any

from tqdm import tqdm


def progress(title: str, items: Any = None, **options: Any) -> "tqdm[Any]":
    """A bar that shows only after ten seconds, and seldom, as jobs share one terminal."""
    return tqdm(items, desc=title, delay=10, mininterval=10, maxinterval=60, ascii=True, **options)
