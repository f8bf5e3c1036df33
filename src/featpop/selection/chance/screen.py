"""The screen against chance, on which the `calibrated` lists and the shortlist both rest.

A feature must beat chance among rows, and also among groups and among episodes wherever the attack
has enough of them. It may do so alone, or in a pair of features that both fail alone.
"""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from featpop.arrays import RowIndices
from featpop.data.splitting.samples import Sample
from featpop.data.splitting.splits import Splits
from featpop.progress import progress
from featpop.selection.chance.permutation import Design, adjusted_p
from featpop.selection.chance.thresholds import ALPHA, PAIR_SHARE, shuffles
from featpop.selection.pools import Pool, Scope, scopes
from featpop.selection.rankers.bins import BINS, binned
from featpop.selection.rankers.information import info_gain, plogp

LEVELS = ("rows", "groups", "episodes")
MOST_PAIRED = 100
"""Among groups and episodes, only this many features are tried in pairs."""

_COLUMNS_AT_ONCE = 64
P = NDArray[np.float64]


def screen(
    pool: Pool, datasets: int = 1, draws: int = 0, splits: Splits | None = None
) -> pd.DataFrame:
    """By scope, each feature's p: the highest of its levels'. `datasets` counts the study's."""
    every = progress(f"screening {pool.dataset}", scopes(draws, splits))
    return pd.concat(
        [_screened(pool, scope, shuffles(datasets)) for scope in every], ignore_index=True
    )


def _screened(pool: Pool, scope: Scope, count: int) -> pd.DataFrame:
    rng, rows, features = pool.rng("screen", scope), pool.distinct(scope), pool.sample.features
    gains = _gains(rows, count, rng)
    alone = {"rows": adjusted_p(gains)}
    failing = np.flatnonzero(alone["rows"] > ALPHA * (1 - PAIR_SHARE))
    paired, partner = {"rows": np.ones(len(features))}, np.zeros(len(features), np.intp)
    paired["rows"][failing], best = _pairs_among_rows(rows.only(features[failing]))
    partner[failing] = failing[best]
    has_pair = (paired["rows"] <= ALPHA * PAIR_SHARE).any()

    # Where nothing passes among rows, the other levels could change no list.
    if has_pair or len(failing) < len(features) or scope.kind == "all":
        visible = pool.visible(scope)
        designs = {
            "groups": Design.within(visible, visible.groups, rng)
            or Design.between(visible, visible.groups, rng),
            "episodes": Design.between(visible, visible.episodes, rng),
        }
        for level, design in designs.items():
            if design:
                alone[level], paired[level] = _alone(design, count, rng), np.ones(len(features))
                if has_pair:
                    tried = failing[:MOST_PAIRED]
                    paired[level][tried] = _in_pairs(design, tried, partner[tried], count, rng)

    # The two ways to pass share the error rate, by Bonferroni's rule.
    p_alone = np.max(list(alone.values()), axis=0) / (1 - PAIR_SHARE)
    p_paired = np.max(list(paired.values()), axis=0) / PAIR_SHARE
    by_pair = p_paired < np.minimum(p_alone, 1)
    found = {"scope": scope.name, "dataset": pool.dataset, "feature": features, "gain": gains[0]}
    found["chance_gain"] = np.quantile(gains[1:].max(axis=1), 0.95)
    found["p"] = np.minimum(np.minimum(p_alone, p_paired), 1)
    found["levels"] = ", ".join(alone)
    for level in LEVELS:
        found[f"p_{level}"] = (
            np.where(by_pair, paired[level], alone[level]) if level in alone else np.nan
        )
    return pd.DataFrame(
        found | {"partner": pd.Series(features[partner], dtype="string").where(by_pair)}
    )


def _gains(sample: Sample, count: int, rng: np.random.Generator) -> P:
    """Labellings x features: the binned information gain, with the true labels and shuffles."""
    gains = np.zeros((1 + count, len(sample.features)))
    if not len(sample.attack):
        return gains
    labels = np.tile(sample.attack, (1 + count, 1)).astype(np.float32)
    rng.permuted(labels[1:], axis=1, out=labels[1:])
    values = binned(sample).values.astype(np.int8)
    for start in range(0, values.shape[1], _COLUMNS_AT_ONCE):
        some = slice(start, start + _COLUMNS_AT_ONCE)
        in_bin = (values[:, some, None] == np.arange(BINS, dtype=np.int8)).reshape(len(values), -1)
        attack = (labels @ in_bin.astype(np.float32)).astype(int).reshape(len(labels), -1, BINS)
        normal = in_bin.sum(axis=0).reshape(-1, BINS) - attack
        # Of the gain's three entropies, a shuffle changes only the joint one.
        joint = (plogp(attack) + plogp(normal)) @ np.ones(BINS) / len(values)
        gains[:, some] = info_gain(attack[0], normal[0]) + (joint - joint[0])
    return gains


def _alone(design: Design, count: int, rng: np.random.Generator) -> P:
    """A feature's statistic is its best contrast in the units' shares in a bin, or up to it."""
    labels, values, statistics = design.labellings(count, rng), binned(design.sample).values, []
    for start in range(0, values.shape[1], _COLUMNS_AT_ONCE):
        in_bin = values[:, start : start + _COLUMNS_AT_ONCE, None] == np.arange(BINS)
        shares = design.means(in_bin.reshape(len(values), -1)).reshape(-1, in_bin.shape[1], BINS)
        shares = np.concatenate([shares, shares.cumsum(axis=2)], axis=2).round(5)
        columns = np.arcsin(
            np.sqrt(shares.clip(0, 1))
        )  # which gives small shares as much say as large
        contrasts = design.contrasts(columns.reshape(len(columns), -1), labels)
        statistics.append(contrasts.reshape(len(labels), -1, 2 * BINS).max(axis=2))
    return adjusted_p(np.hstack(statistics))


def _halves(sample: Sample) -> NDArray[np.float32]:
    """Whether each value lies in the upper half of its column's rows, less the mean of that."""
    values = binned(sample).values
    upper = np.array([(values > cut).mean(axis=0) for cut in range(BINS)])
    halves = (values > np.abs(upper - 0.5).argmin(axis=0)).astype(np.float32)
    return halves - halves.mean(axis=0)


def _pairs_among_rows(sample: Sample) -> tuple[P, RowIndices]:
    """Each feature's p with its best partner, for the product of their halves, and that partner.

    Hoeffding's bound stands in for shuffles, which would take too long for millions of pairs.
    """
    width = len(sample.features)
    if width < 2 or not len(sample.attack):
        return np.ones(width), np.zeros(width, np.intp)
    halves, sign = _halves(sample), np.where(sample.attack, 1, -1).astype(np.float32)
    squares = (halves**2).T @ halves**2
    evidence = ((halves.T * sign) @ halves).astype(float) ** 2 / np.maximum(squares, 1e-9)
    np.fill_diagonal(evidence, 0)
    p = width * (width - 1) * np.exp(-evidence.max(axis=1) / 2)
    return np.minimum(p, 1), evidence.argmax(axis=1)


def _in_pairs(
    design: Design, tried: RowIndices, partner: RowIndices, count: int, rng: np.random.Generator
) -> P:
    """The p of each of these columns with its partner, allowing for all pairs among them."""
    halves, (one, other) = _halves(design.sample)[:, tried], np.triu_indices(len(tried), 1)
    products = np.hstack(
        [design.means(halves[:, [at]] * halves[:, at + 1 :]) for at in range(len(tried))]
    )
    p = np.ones((max(tried.max(), partner.max()) + 1,) * 2)
    # Pairs have only a small share of the error rate, so their p must be able to go lower.
    found = adjusted_p(design.contrasts(products, design.labellings(12 * count, rng)))
    p[tried[one], tried[other]] = p[tried[other], tried[one]] = found
    return p[tried, partner]
