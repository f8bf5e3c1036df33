"""Count the training rows of each class, which decide the ratios that undersampling can reach."""

from featpop.data.splitting.splits import Splits
from featpop.data.store.datasets import Dataset, Datasets
from featpop.studies.sampling.ratios import ClassSizes, TrainingSizes, highest_ratio


def count_training_rows(datasets: Datasets, splits: Splits) -> TrainingSizes:
    """Return each dataset's class sizes in the split whose training rows are most balanced.

    A ratio runs only if that split can reach it, so that every ratio is tested on the same folds.
    """
    class_sizes = {}
    for name, dataset in datasets.within().items():
        usable_splits = Splits(split for split in splits if split.is_for(name))
        class_sizes[name] = min(_class_sizes_by_split(dataset, usable_splits), key=highest_ratio)
    return TrainingSizes(features=len(datasets.store.features), datasets=class_sizes)


def _class_sizes_by_split(dataset: Dataset, splits: Splits) -> list[ClassSizes]:
    attack_counts = [n_train for n_train, _ in splits.sizes(dataset.attack_rows)]
    normal_counts = [n_train for n_train, _ in splits.sizes(dataset.normal_rows)]
    return [
        ClassSizes(larger=max(counts), smaller=min(counts))
        for counts in zip(attack_counts, normal_counts, strict=True)
    ]
