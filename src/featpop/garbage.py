"""Tune Python's garbage collector for a process that imports large libraries."""

import atexit
import gc


def collect_garbage_less_often() -> None:
    """Collect after every 100,000 new objects instead of 700, and not at all when Python exits.

    Each collection examines the libraries' many objects in vain. By default that slows the imports,
    and the last collection alone can take a second.
    """
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
