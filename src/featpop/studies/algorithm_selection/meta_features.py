"""The twelve meta-features of Williams (2020), which describe a data set as a whole."""

import numpy as np

from featpop.data.splitting.samples import Sample, fill_missing


def compute_meta_features(sample: Sample) -> dict[str, float]:
    """Return the meta-features of a data set, with the names and order of `META_FEATURES`.

    A column is discrete if it holds text or has few distinct values, which are its *factors*. The
    other columns are continuous, and are standardised before the gradient is taken. The gradient
    runs along each row, so the columns must be in their file's order.
    """
    values = np.array(fill_missing(sample.values), np.float64)
    n_rows, n_features = values.shape
    n_columns = n_features + 1  # The label is a column too.

    n_distinct = np.array([len(np.unique(column)) for column in values.T])
    most_discrete_values = n_rows * (0.25 if n_rows >= 30 else 0.5)
    is_discrete = sample.text | (n_distinct <= most_discrete_values)
    is_continuous = ~is_discrete
    n_factors = n_distinct[is_discrete] if is_discrete.any() else np.zeros(1)

    continuous = values[:, is_continuous]
    spread = np.where(n_distinct[is_continuous] > 1, continuous.std(axis=0), 1)
    values[:, is_continuous] = (continuous - continuous.mean(axis=0)) / spread
    gradient = np.gradient(values, axis=1) if n_features > 1 else np.zeros(1)

    meta_features = {
        "rows": n_rows,
        "columns": n_columns,
        "rows_per_column": n_rows / n_columns,
        "discrete": is_discrete.sum(),
        "most_factors": n_factors.max(),
        "fewest_factors": n_factors.min(),
        "mean_factors": n_factors.mean(),
        "continuous": is_continuous.sum(),
        "gradient_mean": gradient.mean(),
        "gradient_min": gradient.min(),
        "gradient_max": gradient.max(),
        "gradient_sd": gradient.std(),
    }
    return {name: float(value) for name, value in meta_features.items()}
