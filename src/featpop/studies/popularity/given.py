"""Check the lists of features that the user gives in the config, such as those of other papers."""

from collections.abc import Mapping, Sequence
from difflib import get_close_matches

import pandas as pd

from featpop.data.ingest.layout import ReadSettings
from featpop.data.store.store import Store
from featpop.errors import InputError
from featpop.io.names import find_column


def given_lists(
    store: Store, lists: Mapping[str, Sequence[str]], read_settings: ReadSettings
) -> pd.DataFrame:
    """Return a row for each feature of each list, with the list's name in the column `method`.

    The features get the names that they have in the store. A column that is constant in the
    training rows is left out, and any other name that matches no feature raises an `InputError`.
    """
    rows = []
    for list_name, spellings in lists.items():
        for spelling in spellings:
            column = read_settings.format.rename(spelling)
            if feature := find_column(column, store.features):
                rows.append((list_name, feature))
            elif not find_column(column, store.constant):
                raise InputError(
                    f"popularity.lists.{list_name}: {spelling!r} is no feature."
                    f" {_suggest_fix(store, spelling, column)}"
                )
    return pd.DataFrame(rows, columns=["method", "feature"], dtype=str).drop_duplicates()


def _suggest_fix(store: Store, spelling: str, column: str) -> str:
    """Return advice on a name that matches no feature. `column` is the format's name for it."""
    if find_column(column, store.files[0].left_out):
        return (
            "This column is left out when the files are read. To use it, list it under data.keep."
        )
    if close_matches := get_close_matches(spelling, store.features, n=1):
        return f"Did you mean {close_matches[0]!r}?"
    return "Check its spelling against the columns of the data, or remove it from the list."
