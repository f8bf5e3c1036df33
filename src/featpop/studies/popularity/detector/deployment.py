"""What an analyst would see of the saved detector: the names it gives, and its false alerts."""

from typing import Any

import numpy as np

from featpop.arrays import RowIndices
from featpop.data.splitting.samples import draw_at_most, fill_missing
from featpop.data.splitting.splits import Split
from featpop.data.store.store import Store
from featpop.detection import bursts
from featpop.detection.detector import Detector
from featpop.seeds import seeded_generator
from featpop.studies.popularity.detector.training import DetectorTrainer

MOST_ROWS = 1_000_000
"""Of a period's normal rows, the first so many are searched for false alerts."""
NAMED_ROWS = 2000


def names_given(recipe: DetectorTrainer, detector: Detector, split: Split) -> list[dict[str, Any]]:
    """By dataset: its flagged test rows, and how many of them get its name."""
    store, found = recipe.datasets.store, []
    for name, dataset in recipe.datasets.within().items():
        rng = seeded_generator(recipe.settings.seed, "names", name)
        rows = np.sort(draw_at_most(dataset.attack_rows, NAMED_ROWS, rng, split.tests))
        scores, types = detector.judge(_values(store, detector, rows))
        flagged = int((scores > detector.threshold.value).sum())
        found.append(
            {"dataset": name, "flagged": flagged, "named_right": int((types == name).sum())}
        )
    return found


def false_alerts(store: Store, detector: Detector, normal: RowIndices) -> dict[str, float]:
    """On normal rows of one stretch of time, which the detector never saw."""
    normal = normal[~np.isnan(store.times[normal])]
    rows = np.sort(normal[np.argsort(store.times[normal], kind="stable")[:MOST_ROWS]])
    times, first = store.times[rows], store.hosts[rows]
    is_pair = all(len(part.groups) in (0, 2) for part in store.files)
    hosts = np.column_stack([first, store.groups[rows] - first] if is_pair else [first])
    flagged = detector(_values(store, detector, rows)) > detector.threshold.value
    alerts = bursts.alerts(times, hosts, flagged, detector.threshold.rate or 0)
    # An hour without any row is a gap between captures, and no time that was watched.
    gaps = np.diff(np.sort(times))
    seconds = gaps[gaps < 3600].sum()
    return {
        "flows": len(rows),
        "seconds": seconds,
        "flagged": int(flagged.sum()),
        "alerts": len(alerts),
    }


def _values(store: Store, detector: Detector, rows: RowIndices) -> Any:
    columns = store.columns(detector.preparation.names)
    pieces = [
        store.take(some)[:, columns] for some in np.array_split(rows, len(rows) // 100_000 + 1)
    ]
    return fill_missing(np.concatenate(pieces), detector.fill)
