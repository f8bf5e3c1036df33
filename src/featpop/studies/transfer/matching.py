"""Which columns of several networks are the same feature."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from featpop.data.ingest.preparation import Feature
from featpop.data.store.store import Store
from featpop.io.formats import Format
from featpop.io.names import find_column


@dataclass(frozen=True)
class Match:
    """A feature, with the first network's name and unit."""

    feature: Feature
    columns: list[tuple[str, float]]
    """For each network: its column, and the factor that converts it."""

    def values(self, network: int, store: Store, rows: NDArray[np.float32]) -> NDArray[np.float64]:
        """From rows of that network's store."""
        name, factor = self.columns[network]
        own, column = store.coding.features[at := store.features.index(name)], rows[:, at]
        if own.categories is None:
            return (column.astype(float) + own.offset) * factor
        return self.feature.transform(pa.array(own.categories))[column.astype(int)]


def matches(stores: Sequence[Store], forms: Sequence[Format]) -> list[Match]:
    """The features that every network has, as numbers in all or as categories in all."""
    found = []
    for first in stores[0].coding.features:
        columns = [
            _column(first.name, stores[0], forms[0], *own)
            for own in zip(stores, forms, strict=True)
        ]
        if len(known := [column for column in columns if column]) < len(stores):
            continue
        own = [
            store.coding.only([name]).features[0]
            for store, (name, _) in zip(stores, known, strict=True)
        ]
        if all(feature.categories is None for feature in own):
            words = sorted({word for feature in own for word in feature.missing_words})
            found.append(Match(Feature(first.name, missing_words=words), known))
        elif all(feature.categories is not None for feature in own):
            found.append(
                Match(first.extended(pa.array(f.categories, pa.string()) for f in own), known)
            )
    return found


def _column(
    name: str, first: Store, first_form: Format, store: Store, form: Format
) -> tuple[str, float] | None:
    """The column with this name and meaning, or else one that measures the same quantity."""
    same = find_column(name, store.features)
    if same and store.meaning(same) == first.meaning(name):
        return same, 1
    quantity, unit = first_form.quantities.get(name, (None, 1))
    for column, (own, own_unit) in form.quantities.items():
        if own == quantity and column in store.features:
            return column, own_unit / unit
    return None
