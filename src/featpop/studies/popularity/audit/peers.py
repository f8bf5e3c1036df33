"""Find an attack's peers, which are the normal rows on its ports or in its files.

A model that cannot tell an attack from its peers has learned the service or the capture, and not
the attack. The functions here return one value for each stratum of the store.
"""

import numpy as np
from numpy.typing import NDArray

from featpop.arrays import Mask
from featpop.data.store.datasets import Dataset

MIN_PORT_SHARE = 0.1
"""A port counts as an attack's only if it has this share of the attack's rows.

Otherwise one stray row could make all DNS traffic its peers.
"""

SAME_PORT = 1
SAME_FILE = 2
PEER_FLAGS = {
    "same_port": [SAME_PORT, SAME_PORT | SAME_FILE],
    "same_file": [SAME_FILE, SAME_PORT | SAME_FILE],
}
"""The values of `peer_flags` that mark each kind of peer."""


def same_port(dataset: Dataset) -> Mask:
    """Mark the strata on the attack's ports. Mark none if that would include all normal rows."""
    strata = dataset.store.strata
    rows_by_port = strata[dataset.attack].groupby("port", observed=True)["rows"].sum()
    is_frequent = rows_by_port >= MIN_PORT_SHARE * rows_by_port.sum()
    ports = rows_by_port.index[is_frequent].difference([""])  # An unknown port is empty.
    return _unless_all_normal_rows(np.asarray(strata["port"].isin(ports)), dataset)


def same_file(dataset: Dataset) -> Mask:
    """Mark the strata in the attack's files. Mark none if that would include all normal rows."""
    files = dataset.store.strata["file"]
    attack_files = files[dataset.attack].unique()
    return _unless_all_normal_rows(np.asarray(files.isin(attack_files)), dataset)


def peer_flags(dataset: Dataset) -> NDArray[np.int8]:
    """Return, for each stratum, the sum of the flags `SAME_PORT` and `SAME_FILE` that apply."""
    flags = np.where(same_port(dataset), SAME_PORT, 0) | np.where(same_file(dataset), SAME_FILE, 0)
    return flags.astype(np.int8)


def _unless_all_normal_rows(strata: Mask, dataset: Dataset) -> Mask:
    """Clear the mask if every normal row is a peer, since there is then nothing to compare."""
    return np.zeros_like(strata) if strata[dataset.normal].all() else strata
