"""How far each dataset can be undersampled."""

from typing import Any

from featpop.data.splitting.splits import Splits
from featpop.data.store.datasets import Datasets


def reach(datasets: Datasets, splits: Splits) -> dict[str, Any]:
    """Each dataset's class sizes in its most even training part.

    A ratio runs only if that part reaches it, so that every ratio has the same folds.
    """
    parts = {}
    for name, dataset in datasets.within().items():
        usable = Splits(split for split in splits if split.is_for(name))
        sides = (usable.sizes(rows) for rows in (dataset.attack_rows, dataset.normal_rows))
        sizes = (sorted([attack[0], normal[0]]) for attack, normal in zip(*sides, strict=True))
        smaller, larger = min(sizes, key=lambda pair: pair[1] / max(pair[0], 1))
        parts[name] = {"larger": larger, "smaller": smaller}
    return {"features": len(datasets.store.features), "datasets": parts}
