"""An attack's peers: the normal rows on its ports, or in its files."""

import numpy as np
from numpy.typing import NDArray

from featpop.data.datasets import Dataset
from featpop.data.store import Store

PORT_SHARE = 0.1
"""A port is an attack's if it has this share of its rows. One stray row would else add all DNS."""

PEERS = {"same_port": [1, 3], "same_file": [2, 3]}
"""Which of `peer_groups` each comparison takes."""


def same_port(store: Store, dataset: Dataset) -> NDArray[np.bool_]:
    rows = store.strata[dataset.attack].groupby("port", observed=True)["rows"].sum()
    ports = rows.index[rows >= PORT_SHARE * rows.sum()].difference([""])
    return _telling(np.asarray(store.strata["port"].isin(ports)), dataset)


def same_file(store: Store, dataset: Dataset) -> NDArray[np.bool_]:
    files = store.strata["file"]
    return _telling(np.asarray(files.isin(files[dataset.attack].unique())), dataset)


def peer_groups(store: Store, dataset: Dataset) -> NDArray[np.int8]:
    return (same_port(store, dataset) + 2 * same_file(store, dataset)).astype(np.int8)


def _telling(peers: NDArray[np.bool_], dataset: Dataset) -> NDArray[np.bool_]:
    """Where every normal row is a peer, there is nothing to compare."""
    return peers & ~peers[dataset.normal].all()
