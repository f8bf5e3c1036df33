"""Analysis of variance for a balanced design of two factors, and Tukey's test after it."""

from collections.abc import Sequence
from string import ascii_letters

import numpy as np
import pandas as pd
from scipy.stats import studentized_range
from statsmodels.formula.api import ols
from statsmodels.stats.anova import anova_lm

RESIDUAL = "residual"
NOISE = 1e-18
"""A sum of squares of scores below this is rounding noise."""


def anova(scores: pd.DataFrame, metric: str, factors: Sequence[str]) -> pd.DataFrame:
    """Each term's F test, with the interaction. A factor with one level has no term.

    The effect sizes are eta^2 = SS / SS_total, partial eta^2 = SS / (SS + SS_residual), and
    omega^2 = (SS - df MS_residual) / (SS_total + MS_residual).
    """
    varied = [factor for factor in factors if scores[factor].nunique() > 1]
    model = ols(f"{metric} ~ {' * '.join(varied) or 1}", scores).fit()
    with np.errstate(divide="ignore", invalid="ignore"):
        table = anova_lm(model).rename(index={"Residual": RESIDUAL})
    squares = table["sum_sq"].where(table["sum_sq"] > NOISE, 0.0)
    error, total = squares[RESIDUAL] / table["df"][RESIDUAL], squares.sum() or np.nan
    effects = squares.drop(RESIDUAL)
    found = {
        "df": table["df"].astype(int),
        "sum_sq": squares,
        "f": table["F"] if error else np.nan,
        "p": table["PR(>F)"] if error else np.nan,
        "eta_sq": squares / total,
        "partial_eta_sq": effects / (effects + squares[RESIDUAL]),
        "omega_sq": (effects - table["df"] * error) / (total + error),
    }
    return pd.DataFrame(found, index=table.index).reset_index(names="term")


def tukey(
    scores: pd.DataFrame, metric: str, by: Sequence[str], sum_sq: float, df: int
) -> pd.DataFrame:
    """Group means, highest first. Those that share a letter do not differ by Tukey's HSD at 5%.

    HSD = q(0.95; groups, df) sqrt(MS / n), with the residual's sum of squares and df.
    """
    groups = scores.groupby(list(by), sort=False)[metric].agg(mean="mean", sd="std", n="size")
    groups = groups.sort_values("mean", ascending=False, kind="stable").reset_index()
    q = studentized_range.ppf(0.95, max(2, len(groups)), df)
    hsd = float(q * np.sqrt(sum_sq / df / groups["n"].min()))
    return groups.assign(hsd=hsd, letters=letters(groups["mean"].tolist(), hsd + NOISE**0.5))


def letters(means: Sequence[float], hsd: float) -> list[str]:
    """A letter for each longest run of falling means that lie within `hsd`.

    >>> letters([9, 8, 7, 4], 1.5)
    ['a', 'ab', 'b', 'c']
    """
    found, covered, used = [""] * len(means), 0, 0
    for first, highest in enumerate(means):
        end = sum(highest - mean <= hsd for mean in means)
        if end > covered:
            lap, letter = divmod(used, len(ascii_letters))
            for at in range(first, end):
                found[at] += ascii_letters[letter] + "'" * lap
            covered, used = end, used + 1
    return found
