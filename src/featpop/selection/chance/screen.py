"""The screen against chance, on which both the calibrated vote and the shortlist rest.

A feature must beat shuffled labels at each *level* that can be tested: always among rows, and also
among groups and among episodes wherever the attack has enough of them. It may do so alone, or in a
pair of features that both fail alone.
"""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from featpop.data.splitting.samples import Sample
from featpop.data.splitting.splits import Splits
from featpop.progress import progress
from featpop.selection.chance.permutation import Design, adjusted_p_values
from featpop.selection.chance.thresholds import ALPHA, PAIR_SHARE, shuffles
from featpop.selection.pools import Pool, Scope, scopes
from featpop.selection.rankers.bins import BINS, binned
from featpop.selection.rankers.information import info_gain, n_log_n

LEVELS = ("rows", "groups", "episodes")
MAX_PAIRED_FEATURES = 100
"""Among groups and episodes, only this many features are tried in pairs."""
PAIR_SHUFFLE_FACTOR = 12
"""Among groups and episodes, pairs get this many times the usual number of shuffles.

Pairs have only a small share of the error rate, so their p-values must be able to go lower.
"""
_COLUMNS_AT_ONCE = 64
"""The features are tested this many at a time, which limits the memory that is needed."""

PValues = NDArray[np.float64]
ColumnIndices = NDArray[np.intp]


def screen(
    pool: Pool, datasets: int = 1, draws: int = 0, splits: Splits | None = None
) -> pd.DataFrame:
    """Test which features tell a dataset's attack from normal rows better than shuffled labels do.

    Parameters
    ----------
    pool : Pool
        The rows of the dataset.
    datasets : int, default=1
        The number of datasets in the study. With many, the labels are shuffled more often.
    draws : int, default=0
        The number of draws to screen besides the scope `all`. As many shuffled draws are screened.
    splits : Splits, optional
        The splits whose training rows are screened too.

    Returns
    -------
    DataFrame
        A row for each scope and feature, with these columns besides scope, dataset and feature:

        - `gain`: the information gain of the binned feature, in bits.
        - `chance_gain`: the 95th percentile, over the shuffles, of the highest gain of any feature.
        - `p`: the highest p-value of any level, divided by its share of the error rate. It is that
          of the feature alone or that of its pair, whichever is lower, and is at most 1.
        - `levels`: the levels that were tested, as in `rows, groups`.
        - `p_rows`, `p_groups`, `p_episodes`: the p-value at each level, or NaN if it is untested.
        - `partner`: the other feature of the pair if `p` is that of a pair, and otherwise null.

    Examples
    --------
    >>> attack = np.arange(200) < 100
    >>> values = np.random.default_rng(0).normal(size=(200, 2)) + np.outer(attack, [3, 0])
    >>> pool = Pool("scan", Sample.of(values, attack, ["gap", "noise"]), seed=0, max_rows=100)
    >>> screened = screen(pool)
    >>> screened["feature"][screened["p"] <= 0.05].tolist()
    ['gap']
    """
    n_shuffles = shuffles(datasets)
    tables = [
        _screen_scope(pool, scope, n_shuffles)
        for scope in progress(f"screening {pool.dataset}", scopes(draws, splits))
    ]
    return pd.concat(tables, ignore_index=True)


def _screen_scope(pool: Pool, scope: Scope, n_shuffles: int) -> pd.DataFrame:
    """Return the rows of the table of `screen` for one scope."""
    rng = pool.rng("screen", scope)
    sample = pool.distinct(scope)
    features = pool.sample.features

    # These two dicts hold the p-value of each feature, by level.
    p_alone: dict[str, PValues] = {}
    p_paired: dict[str, PValues] = {}
    gains = _gains_by_labelling(sample, n_shuffles, rng)
    p_alone["rows"] = adjusted_p_values(gains)
    failing = np.flatnonzero(p_alone["rows"] > ALPHA * (1 - PAIR_SHARE))
    p_paired["rows"], partners = _test_pairs_among_rows(sample, failing)
    any_passes_alone = len(failing) < len(features)
    any_pair_passes = (p_paired["rows"] <= ALPHA * PAIR_SHARE).any()

    # If nothing passes among rows, the other levels could change no list. They are then tested
    # only in the scope whose p-values users are shown.
    if any_passes_alone or any_pair_passes or scope.kind == "all":
        for level_name, design in _designs_by_level(pool.visible(scope), rng).items():
            p_alone[level_name] = _test_alone_among_units(design, n_shuffles, rng)
            p_paired[level_name] = np.ones(len(features))
            if any_pair_passes:
                tried = failing[:MAX_PAIRED_FEATURES]
                p_paired[level_name][tried] = _test_pairs_among_units(
                    design, tried, partners[tried], PAIR_SHUFFLE_FACTOR * n_shuffles, rng
                )

    return pd.DataFrame(
        {
            "scope": scope.name,
            "dataset": pool.dataset,
            "feature": features,
            "gain": gains[0],
            "chance_gain": np.quantile(gains[1:].max(axis=1), 0.95),
            **_combine_levels(p_alone, p_paired, partner_names=features[partners]),
        }
    )


def _combine_levels(
    p_alone: dict[str, PValues], p_paired: dict[str, PValues], partner_names: NDArray[np.str_]
) -> dict[str, object]:
    """Return the columns of `screen` from `p` to `partner`, given the p-values by level."""
    # The two ways to pass share the error rate, by Bonferroni's rule.
    overall_alone = np.max(list(p_alone.values()), axis=0) / (1 - PAIR_SHARE)
    overall_paired = np.max(list(p_paired.values()), axis=0) / PAIR_SHARE
    pair_is_better = overall_paired < np.minimum(overall_alone, 1)
    columns: dict[str, object] = {
        "p": np.minimum(np.minimum(overall_alone, overall_paired), 1),
        "levels": ", ".join(p_alone),
    }
    for name in LEVELS:
        if name in p_alone:
            columns[f"p_{name}"] = np.where(pair_is_better, p_paired[name], p_alone[name])
        else:
            columns[f"p_{name}"] = np.nan
    columns["partner"] = pd.Series(partner_names, dtype="string").where(pair_is_better)
    return columns


def _designs_by_level(sample: Sample, rng: np.random.Generator) -> dict[str, Design]:
    """Return the designs for the levels `groups` and `episodes`, where the rows allow a test."""
    group_design = Design.within(sample, sample.groups, rng)
    if group_design is None:
        group_design = Design.between(sample, sample.groups, rng)
    designs = {"groups": group_design, "episodes": Design.between(sample, sample.episodes, rng)}
    return {name: design for name, design in designs.items() if design is not None}


def _gains_by_labelling(
    sample: Sample, n_shuffles: int, rng: np.random.Generator
) -> NDArray[np.float64]:
    """Return the information gain of the binned features, as a matrix of labellings x features.

    The first labelling is the true one, and the others are shuffles.
    """
    n_rows = len(sample.attack)
    gains = np.zeros((1 + n_shuffles, len(sample.features)))
    if not n_rows:
        return gains
    labellings = np.tile(sample.attack, (1 + n_shuffles, 1)).astype(np.float32)
    rng.permuted(labellings[1:], axis=1, out=labellings[1:])
    bins = binned(sample).values.astype(np.int8)
    for start in range(0, bins.shape[1], _COLUMNS_AT_ONCE):
        columns = slice(start, start + _COLUMNS_AT_ONCE)
        # With an indicator for each feature and bin, one matrix product counts the attack rows in
        # every bin under every labelling. The counts are labellings x features x bins.
        in_bin = (bins[:, columns, None] == np.arange(BINS, dtype=np.int8)).reshape(n_rows, -1)
        attack_counts = (labellings @ in_bin.astype(np.float32)).astype(int)
        attack_counts = attack_counts.reshape(len(labellings), -1, BINS)
        normal_counts = in_bin.sum(axis=0).reshape(-1, BINS) - attack_counts
        # A shuffle changes only one of the gain's three entropies, the joint one. That entropy is
        # a constant minus this term.
        joint_term = (n_log_n(attack_counts) + n_log_n(normal_counts)) @ np.ones(BINS) / n_rows
        true_gains = info_gain(attack_counts[0], normal_counts[0])
        gains[:, columns] = true_gains + (joint_term - joint_term[0])
    return gains


def _test_alone_among_units(design: Design, n_shuffles: int, rng: np.random.Generator) -> PValues:
    """Return the p-value of each single feature among the units of a design.

    Each unit has a share of its rows in each bin, and a share in all bins up to it. A feature's
    statistic is the largest contrast between attack and normal units in any of these shares.
    """
    labellings = design.labellings(n_shuffles, rng)
    bins = binned(design.sample).values
    statistics = []
    for start in range(0, bins.shape[1], _COLUMNS_AT_ONCE):
        in_bin = bins[:, start : start + _COLUMNS_AT_ONCE, None] == np.arange(BINS)
        n_rows, n_columns, _ = in_bin.shape
        bin_shares = design.unit_means(in_bin.reshape(n_rows, -1)).reshape(-1, n_columns, BINS)
        shares = np.concatenate([bin_shares, bin_shares.cumsum(axis=2)], axis=2).round(5)
        # The arcsine of the root gives small shares as much weight as large ones.
        transformed = np.arcsin(np.sqrt(shares.clip(0, 1)))
        contrasts = design.contrasts(transformed.reshape(len(transformed), -1), labellings)
        statistics.append(contrasts.reshape(len(labellings), -1, 2 * BINS).max(axis=2))
    return adjusted_p_values(np.hstack(statistics))


def _centred_halves(sample: Sample) -> NDArray[np.float32]:
    """Return 1 where a value is in the upper half of its column and 0 elsewhere, minus the mean.

    Each column is cut between the two bins that divide its rows most evenly.
    """
    bins = binned(sample).values
    share_above_cut = np.array([(bins > cut).mean(axis=0) for cut in range(BINS)])
    best_cuts = np.abs(share_above_cut - 0.5).argmin(axis=0)
    in_upper_half = (bins > best_cuts).astype(np.float32)
    return in_upper_half - in_upper_half.mean(axis=0)


def _test_pairs_among_rows(sample: Sample, tried: ColumnIndices) -> tuple[PValues, ColumnIndices]:
    """Return each feature's p-value in its best pair, and the column of its partner in that pair.

    Only the columns `tried` are paired. Any other feature gets the p-value 1, and its partner has
    no meaning. A pair's statistic is the product of the two features' centred halves. Hoeffding's
    bound stands in for shuffles, which would take too long for millions of pairs.
    """
    p_values = np.ones(len(sample.features))
    partners = np.zeros(len(sample.features), np.intp)
    if len(tried) < 2 or not len(sample.attack):
        return p_values, partners
    halves = _centred_halves(sample.only(sample.features[tried]))
    signs = np.where(sample.attack, 1, -1).astype(np.float32)
    sums_of_squares = (halves**2).T @ halves**2
    signed_sums = ((halves.T * signs) @ halves).astype(float)
    evidence = signed_sums**2 / np.maximum(sums_of_squares, 1e-9)
    np.fill_diagonal(evidence, 0)
    # The bound allows for n (n - 1) / 2 pairs, each of which may deviate in two directions.
    n_tests = len(tried) * (len(tried) - 1)
    p_values[tried] = np.minimum(n_tests * np.exp(-evidence.max(axis=1) / 2), 1)
    partners[tried] = tried[evidence.argmax(axis=1)]
    return p_values, partners


def _test_pairs_among_units(
    design: Design,
    tried: ColumnIndices,
    partners: ColumnIndices,
    n_shuffles: int,
    rng: np.random.Generator,
) -> PValues:
    """Return the p-value of each column in `tried` with its partner, among a design's units.

    The p-values allow for all pairs among the tried columns. A column whose partner is not among
    them gets 1.
    """
    halves = _centred_halves(design.sample)[:, tried]
    products = np.hstack(
        [design.unit_means(halves[:, [i]] * halves[:, i + 1 :]) for i in range(len(tried))]
    )
    p_by_pair = adjusted_p_values(design.contrasts(products, design.labellings(n_shuffles, rng)))

    # The products are in the order of the upper triangle of a matrix of tried x tried columns.
    first, second = np.triu_indices(len(tried), 1)
    n_columns = max(tried.max(), partners.max()) + 1
    p_matrix = np.ones((n_columns, n_columns))
    p_matrix[tried[first], tried[second]] = p_by_pair
    p_matrix[tried[second], tried[first]] = p_by_pair
    return p_matrix[tried, partners]
