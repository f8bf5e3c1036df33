"""Find the columns of several networks that hold the same feature."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from featpop.data.ingest.preparation import Feature
from featpop.data.store.store import Store
from featpop.io.formats import Format
from featpop.io.names import find_column


class NetworkColumn(NamedTuple):
    """The column in which one network holds a shared feature."""

    name: str
    factor: float
    """The factor that converts the column's values to the first network's unit."""


@dataclass(frozen=True)
class SharedFeature:
    """A feature that every network has."""

    feature: Feature
    """The feature under the first network's name, with the categories of all networks."""
    columns: list[NetworkColumn]
    """The feature's column in each network, in the order of the networks."""

    def values(
        self, network_index: int, store: Store, stored_values: NDArray[np.float32]
    ) -> NDArray[np.float64]:
        """Return the feature's value in some rows of one network, given all their stored columns.

        Numbers are converted to the first network's unit, and categories to the shared codes.
        """
        name, factor = self.columns[network_index]
        position = store.features.index(name)
        stored_feature = store.coding.features[position]
        column = stored_values[:, position]
        if stored_feature.categories is None:
            return (column.astype(float) + stored_feature.offset) * factor
        shared_codes = self.feature.transform(pa.array(stored_feature.categories))
        return shared_codes[column.astype(int)]


def match_features(stores: Sequence[Store], formats: Sequence[Format]) -> list[SharedFeature]:
    """Return the features that every network has, as numbers in all or as categories in all."""
    shared_features = []
    for first_feature in stores[0].coding.features:
        columns = _columns_in_all_networks(first_feature.name, stores, formats)
        if columns is None:
            continue
        features = [
            store.coding.only([column.name]).features[0]
            for store, column in zip(stores, columns, strict=True)
        ]
        if merged := _merge_features(first_feature, features):
            shared_features.append(SharedFeature(merged, columns))
    return shared_features


def _columns_in_all_networks(
    name: str, stores: Sequence[Store], formats: Sequence[Format]
) -> list[NetworkColumn] | None:
    """Return each network's column for a feature of the first network, or None if one lacks it."""
    columns = []
    for store, file_format in zip(stores, formats, strict=True):
        column = _matching_column(name, stores[0], formats[0], store, file_format)
        if column is None:
            return None
        columns.append(column)
    return columns


def _matching_column(
    name: str, first_store: Store, first_format: Format, store: Store, file_format: Format
) -> NetworkColumn | None:
    """Return the column of `store` that matches a feature of the first network, if any does.

    A column with the same name and meaning comes first, then one that measures the same quantity.
    A damaged column matches nothing.
    """
    if _is_damaged(name, first_store, first_format):
        return None
    namesake = find_column(name, store.features)
    if namesake and store.meaning(namesake) == first_store.meaning(name):
        return NetworkColumn(namesake, factor=1)
    first_quantity, first_unit = first_format.quantities.get(name, (None, 1))
    for column, (quantity, unit) in file_format.quantities.items():
        if quantity == first_quantity and column in store.features:
            if _is_damaged(column, store, file_format):
                continue
            return NetworkColumn(column, factor=unit / first_unit)
    return None


def _is_damaged(name: str, store: Store, file_format: Format) -> bool:
    """Return whether ingest described a feature as damaged in any file of a store."""
    damage = file_format.damaged.get(name)
    return damage is not None and damage.meaning in store.meaning(name)


def _merge_features(first_feature: Feature, features: Sequence[Feature]) -> Feature | None:
    """Return one feature that can read the values of all these features.

    Return None if some of them hold numbers and others hold categories.
    """
    if all(feature.categories is None for feature in features):
        missing_words = {word for feature in features for word in feature.missing_words}
        return Feature(first_feature.name, missing_words=sorted(missing_words))
    if all(feature.categories is not None for feature in features):
        categories = (pa.array(feature.categories, pa.string()) for feature in features)
        return first_feature.extended(categories)
    return None
