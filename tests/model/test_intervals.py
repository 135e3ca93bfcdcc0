"""Intervals and sets, from simulated held-out predictions."""

import math

import numpy as np
import pytest

from automl_core import AutoMLError
from automl_core.core.rows import RowInfo
from automl_core.core.trials import HeldOut
from automl_core.model.intervals import Conformal
from automl_core.tasks.class_decision import ClassDecision
from automl_core.tasks.classification import Classification
from automl_core.tasks.regression import Regression, ValueDecision

NUMBER, CLASSES = Regression(), Classification(("a", "b", "c"))


def fold(actual, predicted, probabilities=None, groups=None):
    return HeldOut(1, 1, np.arange(len(actual)), RowInfo(actual, groups), predicted, probabilities)


def ends(folds, predicted, level=0.9, floor=None):
    answers = (np.asarray(predicted, float), None)
    return Conformal.fit(folds, NUMBER).columns(level, answers, NUMBER, ValueDecision(floor))


@pytest.mark.parametrize(("rows", "level"), [(9, 0.9), (19, 0.95), (40, 0.8), (77, 0.9), (50, 0.5)])
@pytest.mark.parametrize("repeats", [1, 3])
def test_the_margin_is_the_conformal_order_statistic(rows, level, repeats):
    rng = np.random.default_rng(0)
    actual, predicted = rng.normal(size=(2, rows))
    margin = np.sort(np.abs(actual - predicted))[math.ceil(round((rows + 1) * level, 9)) - 1]
    found = ends([fold(actual, predicted)] * repeats, [5], level)
    assert (*found["low"], *found["high"]) == pytest.approx((5 - margin, 5 + margin))


def test_errors_that_grow_with_the_prediction_are_covered_in_every_fifth():
    rng = np.random.default_rng(0)
    old, new = rng.uniform(1, 20, 600), np.sort(rng.uniform(1, 20, 20_000))
    found = ends([fold(rng.normal(old, old), old)], new)
    truth = rng.normal(new, new)
    covered = (found["low"] <= truth) & (truth <= found["high"])
    assert 0.88 < covered.mean() < 0.93
    assert covered.reshape(5, -1).mean(axis=1).min() > 0.84  # one margin for all gives 0.7


def test_a_large_group_counts_as_much_as_a_small_one():
    groups = np.append(np.zeros(70, int), np.arange(1, 21))
    errors = np.where(groups, 1.0, 50.0)
    assert ends([fold(errors, np.zeros(90), groups=groups)], [0])["high"] == pytest.approx(1)
    assert ends([fold(errors, np.zeros(90))], [0])["high"] == pytest.approx(50)


def test_weights_set_the_margin_by_the_population_and_not_by_the_sample():
    errors, weights = np.tile([1.0, 50.0], 40), np.tile([30.0, 1.0], 40)
    rows = HeldOut(1, 1, np.arange(80), RowInfo(errors, weights=weights), np.zeros(80), None)
    assert ends([rows], [0])["high"] == pytest.approx(1)
    with pytest.raises(AutoMLError, match=r"up to the level 0\.976"):  # they are worth 42 rows
        ends([rows], [0], 0.98)


def test_an_interval_stops_at_the_floor_and_survives_perfect_predictions():
    values = np.repeat([1.0, 2.0], 150)
    assert ends([fold(values + 3, values)], [1], floor=0)["low"] == 0
    assert ends([fold(values, values)], [1])["high"] == 1


def test_sets_cover_and_are_never_empty():
    rng = np.random.default_rng(0)
    probabilities = rng.dirichlet([0.7] * 3, 6000)
    actual = (probabilities.cumsum(axis=1) < rng.random((6000, 1))).sum(axis=1)
    predicted = probabilities.argmax(axis=1)
    fitted = Conformal.fit([fold(actual[:999], predicted[:999], probabilities[:999])], CLASSES)

    def sets(level):
        return fitted.columns(level, (predicted, probabilities), CLASSES, ClassDecision())["set"]

    covered = [label in own for label, own in zip(CLASSES.labels(actual), sets(0.9), strict=True)]
    assert 0.88 < np.mean(covered[999:]) < 0.93
    assert {len(own) for own in sets(0.9)} == {1, 2, 3}
    assert list(sets(0.1)) == [(label,) for label in CLASSES.labels(predicted)]


@pytest.mark.parametrize("held_out", [3000, 100])
def test_a_set_covers_a_rare_class_too(held_out):
    """With one quantile for both classes it holds 1 death in 10. Of 100 rows, 4 are deaths."""
    rng, task = np.random.default_rng(0), Classification(("alive", "dead"))
    risk = 1 / (1 + np.exp(3.5 - rng.normal(size=20_000)))
    actual, probabilities = (rng.random(20_000) < risk).astype(int), np.c_[1 - risk, risk]
    predicted = probabilities.argmax(axis=1)
    old = fold(actual[:held_out], predicted[:held_out], probabilities[:held_out])
    fitted = Conformal.fit([old], task)
    sets = fitted.columns(0.9, (predicted, probabilities), task, ClassDecision())["set"]
    for code, label in enumerate(task.classes):
        assert np.mean([label in labels for labels in sets[actual == code]]) > 0.86
    scarce = "Every set holds 'dead'" in fitted.meaning(0.9, task)
    assert scarce == (held_out == 100) == all("dead" in labels for labels in sets)


@pytest.mark.parametrize(
    ("level", "message"), [(0.96, "19 held-out rows.* 0.95"), (90, "between"), (np.nan, "between")]
)
def test_a_level_that_the_rows_cannot_support_is_refused(level, message):
    with pytest.raises(AutoMLError, match=message):
        ends([fold(np.arange(19.0), np.zeros(19))], [0], level)
