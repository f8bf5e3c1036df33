"""Check the statistical tests against examples that are worked out in the comments."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from featpop.evaluation.statistics import corrected_t_test, holm
from featpop.selection.stability import nogueira
from featpop.studies.popularity.comparison import comparison


def test_corrected_t_test_by_hand():
    """The test ignores NaN, and gives a p-value of 1 if all differences are 0."""
    # Mean 3 and variance 2.5, so the error is sqrt(2.5 x (1/5 + 1/4)) = 1.06066; t(4) is 2.77645.
    result = corrected_t_test([1, 2, 3, 4, 5, np.nan], folds=5)
    assert result == pytest.approx((3, 0.05514, 5.94486, 2 * stats.t.sf(3 / 1.06066, 4)), abs=1e-4)
    assert corrected_t_test([0, 0, 0], folds=3) == (0, 0, 0, 1)


def test_folds_beyond_the_number_of_groups_add_no_certainty():
    """Five folds of three groups count as three, and a single group gives no interval."""
    # Three groups: the error is sqrt(2.5 x (1/3 + 1/2)) = 1.44338, and t(2) is 4.30265.
    result = corrected_t_test([1, 2, 3, 4, 5], folds=5, units=3)
    assert (result.low, result.high) == pytest.approx((3 - 6.21035, 3 + 6.21035), abs=1e-4)
    assert np.isnan(corrected_t_test([1, 2, 3, 4, 5], folds=5, units=1).low)


def test_an_interval_of_auc_differences_stays_within_the_possible_range():
    """Two groups give t(1) = 12.7, and so a margin of 6.6 around the mean of -0.1."""
    trials = pd.DataFrame(
        {
            "method": ["all", "all", "mine", "mine"],
            "fold": [0, 1, 0, 1],
            "auc": [0.9, 0.6, 0.5, 0.8],
        }
    ).assign(protocol="nested", split="groups", dataset="a", classifier="knn", repeat=0)
    groups = pd.DataFrame({"dataset": ["a"], "groups": [2]})
    (row,) = comparison(trials.assign(fst_a=None, ds_a=None), groups, folds=2).itertuples()
    assert (row.difference, row.low, row.high) == pytest.approx((-0.1, -1, 1))
    assert not row.as_good


def test_holm_by_hand():
    """The four p-values are multiplied by 4, 3, 2 and 1 in ascending order, and never fall."""
    np.testing.assert_allclose(
        holm([0.04, np.nan, 0.01, 0.03, 0.6]), [0.09, np.nan, 0.04, 0.09, 0.6]
    )


def test_nogueira_by_hand():
    """Stability is 1 for identical lists, 0 for lists like random ones, and NaN for empty ones."""
    assert nogueira([3, 3], lists=3, features=10) == 1
    # The lists {a, b} and {a, c} of four features have a mean variance of 1/4, like random lists.
    assert nogueira([2, 1, 1], lists=2, features=4) == pytest.approx(0)
    assert np.isnan(nogueira([], lists=3, features=10))


def test_as_good_needs_an_interval_that_excludes_the_loss():
    """A steady loss of 0.001 is as good, but a noisy result with no mean loss is not."""
    wobble = np.array([-1, 1, -1, 1, 0])
    auc_by_method = {"all": 0.9, "steady": 0.899 + wobble / 1000, "noisy": 0.9 + wobble / 20}
    shared_columns = {
        "protocol": "nested",
        "split": "rows",
        "fst_a": None,
        "ds_a": None,
        "dataset": "x",
        "classifier": "y",
        "repeat": 0,
    }
    scores = pd.concat(
        pd.DataFrame(shared_columns | {"method": method, "fold": range(5), "auc": auc})
        for method, auc in auc_by_method.items()
    )
    groups = pd.DataFrame({"dataset": ["x"], "groups": None, "episodes": None})
    as_good = comparison(scores, groups, folds=5).set_index("method")["as_good"]
    assert as_good.to_dict() == {"noisy": False, "steady": True}
