import numpy as np
import pytest
from scipy import stats

from automl_core.analysis.features import importances, stand_ins
from automl_core.core.trials import Shuffled
from automl_core.store.features import stability
from search.engine import dataset


def test_stability_is_the_mean_of_kuncheva_s_index_for_subsets_of_one_size():
    rng = np.random.default_rng(0)
    subsets = [{0, 1, *rng.choice(range(2, 40), 3, replace=False)} for _ in range(8)]
    pairs = [(len(a & b) * 40 - 25) / (5 * 35) for a in subsets for b in subsets if a is not b]
    shares = [np.mean([feature in own for own in subsets]) for feature in set().union(*subsets)]
    assert stability(shares, 8, 40) == pytest.approx(np.mean(pairs))
    assert stability([1.0, 1.0], 8, 40) == 1


@pytest.mark.parametrize(("shares", "folds"), [([1.0] * 4, 5), ([], 5), ([1.0], 1)])
def test_stability_is_undefined_without_a_choice_to_compare(shares, folds):
    assert stability(shares, folds, 4) is None


def test_an_importance_has_student_s_interval_widened_for_shared_training_rows():
    rises = np.array([0.5, 0.9, 0.2, 0.0])
    expected = stats.ttest_1samp(rises / 2, 0).confidence_interval(0.9)
    [alone] = importances([Shuffled([7] * 4, {"a": rises})], 1, 2.0, 0.9).values()
    assert (alone.low, alone.high) == pytest.approx(expected)
    folds = [Shuffled([7], {"a": [rise]} if rise else {}) for rise in rises]
    [shared] = importances(folds, 1, 2.0, 0.9).values()
    assert shared.value == pytest.approx(alone.value)
    assert shared.high - shared.low == pytest.approx(np.ptp(expected) * np.sqrt(1 + 4 / 3))


@pytest.mark.parametrize("text", [None, {"note": ["free prize", "hello", "you"] * 20}])
def test_stand_ins_are_the_most_correlated_features(text):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(60, 5))
    X[:, 1:4] = X[:, [0]] * [-1, 1, 1] + X[:, 1:4] * [0.4, 0.1, 2]
    X[:, 4] = np.arange(60) % 2
    table = dataset(X, X[:, 0], categorical={"sex": ["f", "m"] * 30}, text=text).table
    found = list(stand_ins(table, ["x00", "x04", "note:free"]))
    expected = [("x00", "x02"), ("x00", "x01"), ("x04", "sex"), ("note:free", "note:prize")]
    assert [(own.feature, own.other) for own in found] == expected[: 4 if text else 3]
    assert [own.correlation for own in found[:2]] == pytest.approx(np.corrcoef(X.T)[0, [2, 1]])


def test_chance_among_many_features_and_few_rows_is_no_stand_in():
    X = np.random.default_rng(0).normal(size=(10, 3000))
    assert np.sort(np.abs(np.corrcoef(X.T)[0]))[-2] > 0.8
    assert list(stand_ins(dataset(X, X[:, 0]).table, ["x00"])) == []
