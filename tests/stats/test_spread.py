import numpy as np
import pytest
from scipy import stats
from scipy.special import expit

from automl_core.plugin import Estimate
from automl_core.stats.intervals import for_one_more
from plugins.builtin import METRICS
from stats.held_out import ends, noisy, predictions_of

Z = stats.norm.ppf(0.975)


def around(value, error):
    return Estimate(value, value - Z * error, value + Z * error)


def test_folds_that_differ_no_more_than_chance_change_nothing():
    pooled = around(5, 0.5)
    assert for_one_more(pooled, [4.5, 5, 5.5], 0.95) == pooled
    assert for_one_more(pooled, [9], 0.95) == pooled


def test_exact_folds_give_the_textbook_prediction_interval():
    values = [20.0, 23, 21, 27, 24]
    expected = stats.t.interval(0.95, 4, 23, np.std(values, ddof=1) * np.sqrt(1 + 1 / 5))
    assert ends(for_one_more(around(23, 0), values, 0.95)) == pytest.approx(expected)


def test_a_share_stays_a_share():
    assert for_one_more(around(0.5, 0.01), [0.1, 0.9], 0.95) == Estimate(0.5, 0, 1)


def specificity(outputs, actual, folds, **options):
    return METRICS["specificity"].evaluate(predictions_of(actual, outputs, folds, **options))


def test_the_folds_cut_off_by_fold_widen_the_interval_of_specificity():
    rows = np.arange(2000)
    actual, folds = (rows < 100).astype(int), rows % 5
    risks = expit(np.random.default_rng(0).normal(actual + (folds - 2) / 4))
    outputs = np.column_stack([1 - risks, risks])[None]
    assert np.ptp(ends(specificity(outputs, actual, folds))) < 0.07
    assert np.ptp(ends(specificity(outputs, actual, folds, threshold="sensitivity:0.9"))) > 0.4
    given = (predictions_of(actual, outputs, folds, threshold=rule) for rule in (None, "0.2"))
    plain, with_cut_off = map(METRICS["auc"].evaluate, given)
    assert plain == with_cut_off


def test_folds_of_one_row_do_not():
    actual = np.arange(60) % 2
    given = (noisy(actual, 2), actual, np.arange(60))
    plain, learned = specificity(*given), specificity(*given, threshold="sensitivity:0.9")
    assert ends(learned) == pytest.approx(ends(plain))
