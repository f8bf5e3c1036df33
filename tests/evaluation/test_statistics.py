import numpy as np
import pandas as pd
import pytest
from scipy import stats

from featpop.evaluation.statistics import corrected_t_test, holm
from featpop.selection.stability import nogueira
from featpop.studies.popularity.comparison import comparison


def test_corrected_t_test_by_hand():
    # Mean 3 and variance 2.5, so the error is sqrt(2.5 x (1/5 + 1/4)) = 1.06066; t(4) is 2.77645.
    found = corrected_t_test([1, 2, 3, 4, 5, np.nan], folds=5)
    assert found == pytest.approx((3, 0.05514, 5.94486, 2 * stats.t.sf(3 / 1.06066, 4)), abs=1e-4)
    assert corrected_t_test([0, 0, 0], folds=3) == (0, 0, 0, 1)


def test_folds_beyond_the_number_of_groups_add_no_certainty():
    # Three groups: the error is sqrt(2.5 x (1/3 + 1/2)) = 1.44338, and t(2) is 4.30265.
    found = corrected_t_test([1, 2, 3, 4, 5], folds=5, units=3)
    assert (found.low, found.high) == pytest.approx((3 - 6.21035, 3 + 6.21035), abs=1e-4)
    assert np.isnan(corrected_t_test([1, 2, 3, 4, 5], folds=5, units=1).low)


def test_holm_by_hand():
    np.testing.assert_allclose(
        holm([0.04, np.nan, 0.01, 0.03, 0.6]), [0.09, np.nan, 0.04, 0.09, 0.6]
    )


def test_nogueira_by_hand():
    assert nogueira([3, 3], lists=3, features=10) == 1
    # {a, b} and {a, c} of four: the mean variance is 1/4, and so is that of random lists.
    assert nogueira([2, 1, 1], lists=2, features=4) == pytest.approx(0)
    assert np.isnan(nogueira([], lists=3, features=10))


def test_as_good_needs_an_interval_that_excludes_the_loss():
    wobble = np.array([-1, 1, -1, 1, 0])
    lists = {"all": 0.9, "steady": 0.899 + wobble / 1000, "noisy": 0.9 + wobble / 20}
    same = {
        "protocol": "nested",
        "split": "rows",
        "fst_a": None,
        "ds_a": None,
        "dataset": "x",
        "classifier": "y",
        "repeat": 0,
    }
    scores = pd.concat(
        pd.DataFrame(same | {"method": m, "fold": range(5), "auc": a}) for m, a in lists.items()
    )
    groups = pd.DataFrame({"dataset": ["x"], "groups": None, "episodes": None})
    assert comparison(scores, groups, folds=5).set_index("method")["as_good"].to_dict() == {
        "noisy": False,
        "steady": True,
    }
