"""The curves learn nothing from the rows that score them, and agree with known answers."""

import numpy as np
import pytest

from automl_core.analysis.bias_variance import (
    find_axis,
    halves,
    plan_splits,
    split_error,
    split_points,
)
from automl_core.analysis.learning import (
    WHOLE_SEARCH,
    learning_points,
    measure,
    plan_learning,
    training_sample,
)
from automl_core.core.records import CurvePoint
from automl_core.report.curves import answers
from search.engine import dataset, plan_for
from search.fits import signal
from store.samples import setup

SELECTING = {"scorers": ("f_test",), "strategies": ("top_k",)}
RIDGE = {"models": ("ridge",), "strategies": ("all",)}


def spoiled(X, y, rows):
    """Other features and targets in these rows."""
    X, y = X.copy(), y.copy()
    X[rows], y[rows] = 50 - 9 * X[rows], 7 - y[rows]
    return X, y


def series(points, name, model=None):
    return np.array([p.value for p in points if p.series == name and model in (None, p.model)])


def learning(data, **settings):
    plan, steps = plan_learning(plan_for(data, **settings), data)
    return learning_points(plan, [measure(plan, data, step) for step in steps])


def split(data, along=None, **settings):
    plan = plan_for(data, **settings)
    plan, steps = plan_splits(plan, data, find_axis(plan.space, along, []))
    return split_points(plan, data, [split_error(plan, data, step) for step in steps])


def test_a_learning_step_is_moved_only_by_its_own_training_rows():
    X, y = signal(classes=0)
    data = dataset(X, y)
    plan, steps = plan_learning(plan_for(data, models=("ridge", "lasso"), **SELECTING), data)
    step = next(step for step in steps if step[1] == 0.5)
    train, held_out = training_sample(plan, data, step)

    def first_prediction(rows):
        changed = spoiled(X, y, rows)
        changed[1][held_out[0]] += 100
        measured = measure(plan, dataset(*changed), step).held_out
        return {name: fold.predicted[0] for name, fold in measured.items()}

    clean = {name: fold.predicted[0] for name, fold in measure(plan, data, step).held_out.items()}
    assert set(clean) == {WHOLE_SEARCH, "ridge", "lasso"}
    assert first_prediction(np.setdiff1d(np.arange(len(y)), [*train, held_out[0]])) == clean
    assert first_prediction(train[:1]) != clean


@pytest.mark.parametrize("along", ["ridge_poly.lambda", "ridge_poly.degree"])
def test_a_split_is_moved_only_by_its_own_training_rows(along):
    X, y = signal(columns=3, classes=0)
    data = dataset(X, y)
    plan = plan_for(data, models=("ridge_poly",), **SELECTING)
    plan, (step, *_) = plan_splits(plan, data, find_axis(plan.space, along, []))
    first, _, held_out = halves(plan, data, step[0])

    def disagreement(rows):
        """Of the two models on one row. Unlike the bias, it owes nothing to that row's target."""
        changed = spoiled(X, y, rows)
        changed[1][held_out[0]] += 100
        return split_error(plan, dataset(*changed), step).variance[:, 0].tolist()

    clean = split_error(plan, data, step).variance[:, 0].tolist()
    assert disagreement(held_out[1:]) == pytest.approx(clean, rel=1e-9)
    assert disagreement(first[:1]) != pytest.approx(clean, rel=1e-9)


def test_samples_and_halves_keep_groups_whole():
    groups = np.arange(120) // 5
    data = dataset(*signal(120)).having(groups=groups)
    plan, steps = plan_learning(plan_for(data), data)
    assert len(steps) >= 15
    for step in steps:
        for parts in (training_sample(plan, data, step), halves(plan, data, step[0])):
            owned = [set(groups[rows]) for rows in parts]
            assert len(set.union(*owned)) == sum(map(len, owned))
            assert [len(rows) for rows in parts] == [5 * len(own) for own in owned]


def test_wide_noise_is_fitted_in_training_and_stays_at_chance_when_held_out():
    points = learning(dataset(*signal(100, 500, shift=0)), models=("l2_logistic",), **SELECTING)
    held_out, training = (series(points, name, "l2_logistic") for name in ("held_out", "training"))
    assert held_out.mean() > 0.42
    assert training.mean() < 0.3


def test_more_rows_lower_the_error_and_the_change_is_that_step():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(100, 30))
    points = learning(dataset(X, X.sum(axis=1) + rng.normal(size=100)), **RIDGE)
    held_out = series(points, "held_out", WHOLE_SEARCH)
    assert sorted({point.x for point in points}) == [10, 20, 40, 80]
    assert held_out[-1] < 0.4 * held_out[0]
    assert series(points, "change") == pytest.approx(np.diff(held_out))


def test_least_squares_has_the_variance_that_theory_gives_and_no_bias():
    """On n normal rows, p slopes and an intercept add σ²(1/n + (1 + 1/n)·p/(n − p − 2))."""
    rng, n, p = np.random.default_rng(0), 400, 100
    X = rng.normal(size=(1000, p))
    y = 0.3 * X.sum(axis=1) + rng.normal(size=1000)
    points = split(dataset(X, y), **RIDGE)
    bias, variance, total = (series(points, name) for name in ("bias", "variance", "held_out"))
    assert variance[-1] == pytest.approx(1 / n + (1 + 1 / n) * p / (n - p - 2), rel=0.2)
    assert bias[-1] == pytest.approx(1, rel=0.15)  # the noise
    assert bias[0] == pytest.approx(y.var(), rel=0.05)  # the largest penalty leaves the mean
    assert variance[0] < 0.2 * variance[-1]
    assert total == pytest.approx(bias + variance)


@pytest.mark.parametrize(("classes", "chance"), [(2, 0.25), (3, 2 / 3)])
def test_the_split_of_a_classifier_is_in_the_brier_score(classes, chance):
    data = dataset(*signal(classes=classes, shift=0))
    points = split(data, models=("l2_logistic",), strategies=("all",))
    assert series(points, "held_out")[0] == pytest.approx(chance, abs=0.01)


def point(model, series, x, value, low, high, metric="error"):
    return CurvePoint("learning", model, "rows", x, series, metric, value, low, high)


@pytest.mark.parametrize(
    ("metric", "low", "high", "start"),
    [
        ("error", -0.09, -0.01, "Probably."),
        ("error", -0.09, 0.01, "It is not shown."),
        ("error", 0.01, 0.09, "There is no sign of it."),
        ("auc", 0.01, 0.09, "Probably."),
        ("auc", -0.09, -0.01, "There is no sign of it."),
    ],
)
def test_more_rows_are_said_to_help_only_if_the_whole_interval_does(metric, low, high, start):
    points = [point(WHOLE_SEARCH, "held_out", rows, 0.5, 0, 1, metric) for rows in (40, 80)]
    points.append(point(WHOLE_SEARCH, "change", 80, (low + high) / 2, low, high, metric))
    assert answers(points, setup())["Would more rows help?"].startswith(start)


@pytest.mark.parametrize(
    ("low", "expected"),
    [
        (0.01, "late scores best, and every other family is clearly worse."),
        (-0.01, "No family is shown to be better than another."),
    ],
)
def test_a_family_is_called_better_only_beyond_the_interval(low, expected):
    points = [point(WHOLE_SEARCH, s, x, 0, 0, 0) for s in ("held_out", "change") for x in (40, 80)]
    points += [point("early", "difference", 40, 0, 0, 0), point("late", "difference", 40, 2, 1, 3)]
    points += [
        point("late", "difference", 80, 0, 0, 0),
        point("early", "difference", 80, 1, low, 2),
    ]
    answer = answers(points, setup())["Which family at this size?"]
    assert expected in answer
    assert answer.endswith("At 40 rows it was behind early.")
