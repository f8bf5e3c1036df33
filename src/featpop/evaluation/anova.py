"""Analysis of variance for a balanced design of two factors, and Tukey's test after it."""

from collections.abc import Sequence
from string import ascii_letters

import numpy as np
import pandas as pd
from scipy.stats import studentized_range
from statsmodels.formula.api import ols
from statsmodels.stats.anova import anova_lm

RESIDUAL = "residual"
"""The name of the term that holds the variation which no factor explains."""
ROUNDING_NOISE = 1e-18
"""A sum of squares up to this size comes from rounding errors, and counts as 0."""


def anova(scores: pd.DataFrame, metric: str, factors: Sequence[str]) -> pd.DataFrame:
    """Test how the column `metric` depends on the columns `factors` and on their interaction.

    The result has a row for each term, and a last row for the residual. A factor with only one
    level has no term. The columns are `term`, `df`, `sum_sq`, the F test's `f` and `p`, which are
    NaN if the residual is 0, and three effect sizes:

    - `eta_sq` = SS / SS_total
    - `partial_eta_sq` = SS / (SS + SS_residual)
    - `omega_sq` = (SS - df MS_residual) / (SS_total + MS_residual)
    """
    varied_factors = [factor for factor in factors if scores[factor].nunique() > 1]
    terms = " * ".join(varied_factors) or "1"
    model = ols(f"{metric} ~ {terms}", scores).fit()
    with np.errstate(divide="ignore", invalid="ignore"):
        table = anova_lm(model).rename(index={"Residual": RESIDUAL})
    sum_sq = table["sum_sq"].where(table["sum_sq"] > ROUNDING_NOISE, 0.0)
    residual_mean_sq = sum_sq[RESIDUAL] / table["df"][RESIDUAL]
    total_sum_sq = sum_sq.sum() or np.nan
    effect_sum_sq = sum_sq.drop(RESIDUAL)
    omega_sq = (effect_sum_sq - table["df"] * residual_mean_sq) / (total_sum_sq + residual_mean_sq)
    columns = {
        "df": table["df"].astype(int),
        "sum_sq": sum_sq,
        "f": table["F"] if residual_mean_sq else np.nan,
        "p": table["PR(>F)"] if residual_mean_sq else np.nan,
        "eta_sq": sum_sq / total_sum_sq,
        "partial_eta_sq": effect_sum_sq / (effect_sum_sq + sum_sq[RESIDUAL]),
        "omega_sq": omega_sq,
    }
    return pd.DataFrame(columns, index=table.index).reset_index(names="term")


def tukey(
    scores: pd.DataFrame, metric: str, by: Sequence[str], sum_sq: float, df: int
) -> pd.DataFrame:
    """Compare the means of `metric` by Tukey's honestly significant difference (HSD) at 5%.

    The result has a row for each combination of values in the columns `by`, highest mean first. Its
    further columns are `mean`, `sd`, `n`, `hsd` and `letters`. Two means that share a letter do not
    differ significantly.

    HSD = q(0.95; number of means, df) sqrt(sum_sq / df / n), where `sum_sq` and `df` are those of
    the residual in `anova`, and n is the smallest number of scores behind a mean.
    """
    means = scores.groupby(list(by), sort=False)[metric].agg(mean="mean", sd="std", n="size")
    means = means.sort_values("mean", ascending=False, kind="stable").reset_index()
    critical_range = studentized_range.ppf(0.95, max(2, len(means)), df)
    hsd = float(critical_range * np.sqrt(sum_sq / df / means["n"].min()))
    tolerance = ROUNDING_NOISE**0.5
    return means.assign(hsd=hsd, letters=letters(means["mean"].tolist(), hsd + tolerance))


def letters(means: Sequence[float], hsd: float) -> list[str]:
    """Return letters for each mean, such that two means share one if they differ by at most `hsd`.

    The means must be in descending order. Each longest run of means that lie within `hsd` of each
    other gets one letter. After a to z and A to Z, the letters repeat with a prime: a', b', ...

    >>> letters([9, 8, 7, 4], 1.5)
    ['a', 'ab', 'b', 'c']
    """
    letters_by_mean = [""] * len(means)
    previous_end = 0
    n_runs = 0
    for start, highest in enumerate(means):
        end = sum(highest - mean <= hsd for mean in means)
        if end > previous_end:  # Otherwise this run lies within the previous one.
            n_primes, letter_index = divmod(n_runs, len(ascii_letters))
            for i in range(start, end):
                letters_by_mean[i] += ascii_letters[letter_index] + "'" * n_primes
            previous_end = end
            n_runs += 1
    return letters_by_mean
