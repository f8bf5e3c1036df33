"""Measure what an analyst would see of a detector: the attack types it names, and false alerts."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from featpop.arrays import FeatureValues, RowIndices
from featpop.data.ingest.cleaning import Outcome
from featpop.data.splitting.samples import draw_at_most, fill_missing
from featpop.data.splitting.splits import Split
from featpop.data.store.datasets import Datasets
from featpop.data.store.store import Store
from featpop.detection import bursts
from featpop.detection.detector import Detector
from featpop.detection.false_alerts import MAX_ALERT_ROWS, watched_seconds
from featpop.seeds import seeded_generator

MAX_NAMING_ROWS = 2000
"""The most test rows of each attack on which the naming of attack types is checked."""
READ_BATCH_ROWS = 100_000


def count_correct_names(
    datasets: Datasets, detector: Detector, split: Split, seed: int
) -> list[dict[str, Any]]:
    """Return a row for each dataset, with two counts among a sample of the attack's test rows.

    `flagged` counts the rows that the detector flags, and `named_right` those of them for which it
    also names this attack.
    """
    counts = []
    for name, dataset in datasets.within().items():
        rng = seeded_generator(seed, "names", name)
        rows = np.sort(draw_at_most(dataset.attack_rows, MAX_NAMING_ROWS, rng, split.tests))
        scores, attack_types = detector.judge(_read_values(datasets.store, detector, rows))
        counts.append(
            {
                "dataset": name,
                "flagged": int((scores > detector.threshold.value).sum()),
                "named_right": int((attack_types == name).sum()),
            }
        )
    return counts


def count_false_alerts(
    store: Store, detector: Detector, normal_rows: RowIndices
) -> dict[str, float]:
    """Run the detector on the normal rows of one period, which must be unseen in training.

    Return the number of `flows` that were scored, the `seconds` that they cover, the number of
    flows that were `flagged`, and the number of `alerts`. Rows without a time are left out.
    `background` counts the rows of all periods that were dropped as neither normal nor attacks.
    """
    timed_rows = normal_rows[~np.isnan(store.times[normal_rows])]
    earliest = np.argsort(store.times[timed_rows], kind="stable")[:MAX_ALERT_ROWS]
    rows = np.sort(timed_rows[earliest])
    times = store.times[rows]
    flagged = detector(_read_values(store, detector, rows)) > detector.threshold.value
    alerts = bursts.alerts(times, _host_hashes(store, rows), flagged, detector.threshold.rate or 0)
    return {
        "flows": len(rows),
        "seconds": watched_seconds(times),
        "flagged": int(flagged.sum()),
        "alerts": len(alerts),
        "background": sum(file.outcomes.get(str(Outcome.BACKGROUND), 0) for file in store.files),
    }


def _host_hashes(store: Store, rows: RowIndices) -> NDArray[np.uint64]:
    """Return a column with each row's first host, and one with its second if groups are pairs."""
    first_hosts = store.hosts[rows]
    if all(len(ingested_file.groups) in (0, 2) for ingested_file in store.files):
        # The hash of a pair is the sum of the hashes of its two hosts.
        return np.column_stack([first_hosts, store.groups[rows] - first_hosts])
    return np.column_stack([first_hosts])


def _read_values(store: Store, detector: Detector, rows: RowIndices) -> FeatureValues:
    """Return the detector's features of these rows, with missing cells filled in.

    The rows are read in batches, so that all their other features are never in memory at once.
    """
    columns = store.columns(detector.preparation.names)
    batches = np.array_split(rows, len(rows) // READ_BATCH_ROWS + 1)
    values = np.concatenate([store.take(batch)[:, columns] for batch in batches])
    return fill_missing(values, detector.fill)
