"""The lists that the user gives, such as those of other papers."""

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
    """Their features by the store's names. One that is constant in training is left out."""
    rows = []
    for name, features in lists.items():
        for given in features:
            if feature := find_column(read_settings.format.rename(given), store.features):
                rows.append((name, feature))
            elif not find_column(read_settings.format.rename(given), store.constant):
                close = get_close_matches(given, store.features, n=1)
                cure = f"Did you mean {close[0]!r}?" if close else ""
                if find_column(read_settings.format.rename(given), store.files[0].left_out):
                    cure = "It is left out; list it under data.keep."
                raise InputError(
                    f"popularity.lists.{name}: {given!r} is no feature. {cure}".strip()
                )
    return pd.DataFrame(rows, columns=["method", "feature"], dtype=str).drop_duplicates()
