import numpy as np
import pytest
from scipy import stats

from automl_core.records import Estimate
from automl_core.stats.periods import for_next_period

Z = stats.norm.ppf(0.975)


def around(value, error):
    return Estimate(value, value - Z * error, value + Z * error)


def test_periods_that_differ_no_more_than_chance_change_nothing():
    pooled, periods = around(5, 0.5), [around(value, 1) for value in (4.5, 5, 5.5)]
    assert for_next_period(pooled, periods, 0.95) == pooled
    assert for_next_period(pooled, [around(9, 0.1)], 0.95) == pooled


def test_exact_periods_give_the_textbook_prediction_interval():
    values = np.array([20.0, 23, 21, 27, 24])
    found = for_next_period(around(23, 0), [around(value, 0) for value in values], 0.95)
    expected = stats.t.interval(0.95, 4, 23, values.std(ddof=1) * np.sqrt(1 + 1 / 5))
    assert (found.low, found.high) == pytest.approx(expected)


def test_a_share_stays_a_share():
    periods = [around(value, 0.01) for value in (0.1, 0.9)]
    assert for_next_period(around(0.5, 0.01), periods, 0.95) == Estimate(0.5, 0, 1)
