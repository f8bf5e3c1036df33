"""An attack's peers: the normal rows on its ports, or in its files."""

import numpy as np
from numpy.typing import NDArray

from featpop.data.store.datasets import Dataset

PORT_SHARE = 0.1
"""A port is an attack's if it has this share of its rows. One stray row would else add all DNS."""

PORT, FILE = 1, 2
"""The flags of `peer_groups`: a stratum shares the attack's port, or its file."""
PEERS = {"same_port": [PORT, PORT | FILE], "same_file": [FILE, PORT | FILE]}


def same_port(dataset: Dataset) -> NDArray[np.bool_]:
    rows = dataset.store.strata[dataset.attack].groupby("port", observed=True)["rows"].sum()
    ports = rows.index[rows >= PORT_SHARE * rows.sum()].difference([""])
    return _telling(np.asarray(dataset.store.strata["port"].isin(ports)), dataset)


def same_file(dataset: Dataset) -> NDArray[np.bool_]:
    files = dataset.store.strata["file"]
    return _telling(np.asarray(files.isin(files[dataset.attack].unique())), dataset)


def peer_groups(dataset: Dataset) -> NDArray[np.int8]:
    return (PORT * same_port(dataset) + FILE * same_file(dataset)).astype(np.int8)


def _telling(peers: NDArray[np.bool_], dataset: Dataset) -> NDArray[np.bool_]:
    """Where every normal row is a peer, there is nothing to compare."""
    return peers & ~peers[dataset.normal].all()
