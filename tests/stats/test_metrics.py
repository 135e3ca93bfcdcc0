from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics

from automl_core.stats.intervals import wilson
from stats.held_out import METRICS, baselines, ends, estimate_all, noisy, predictions_of, seeded

ROWS = np.arange(90)
TARGETS = {2: (ROWS % 3 == 0).astype(int), 3: np.minimum(ROWS % 5, 2), 0: np.sqrt(ROWS)}
OF_ANSWERS = {
    "error": metrics.zero_one_loss,
    "balanced_accuracy": metrics.balanced_accuracy_score,
    "macro_f1": partial(metrics.f1_score, average="macro"),
}


def expected_values(actual, output, positive=1):
    if output.ndim == 1:
        return {
            "rmse": metrics.root_mean_squared_error(actual, output),
            "mae": metrics.mean_absolute_error(actual, output),
            "r2": metrics.r2_score(actual, output),
        }
    answers, two = output.argmax(axis=1), output.shape[1] == 2
    values = {name: metric(actual, answers) for name, metric in OF_ANSWERS.items()} | {
        "auc": metrics.roc_auc_score(actual, output[:, 1] if two else output, multi_class="ovr"),
        "log_loss": metrics.log_loss(actual, output),
        "brier": metrics.brier_score_loss(actual, output),
    }
    if two:
        for label, recall, precision in [
            (positive, "sensitivity", "ppv"),
            (1 - positive, "specificity", "npv"),
        ]:
            values[recall] = metrics.recall_score(actual, answers, pos_label=label)
            values[precision] = metrics.precision_score(actual, answers, pos_label=label)
    return values


def values_of(predictions):
    return {name: estimate.value for name, estimate in estimate_all(predictions).items()}


@pytest.mark.parametrize(("classes", "positive"), [(2, 0), (2, 1), (3, 1), (0, 1)])
def test_every_metric_equals_scikit_learn(classes, positive):
    actual = TARGETS[classes]
    outputs = noisy(actual, classes)
    found = values_of(predictions_of(actual, outputs, positive="ab"[positive]))
    assert found == pytest.approx(expected_values(actual, outputs[0], positive))


@pytest.mark.parametrize("classes", TARGETS)
def test_folds_and_repeats_are_pooled(classes):
    actual = TARGETS[classes]
    outputs = noisy(actual, classes, repeats=3)
    found = values_of(predictions_of(actual, outputs, ROWS % 7))
    expected = expected_values(np.tile(actual, 3), np.concatenate(outputs))
    assert found | {"auc": 0} == pytest.approx(expected | {"auc": 0})


def test_on_a_holdout_each_rate_takes_wilson_on_its_own_rows():
    actual, answers = np.repeat([[1, 1, 0, 0], [1, 0, 1, 0]], [8, 2, 5, 25], axis=1)
    found = estimate_all(predictions_of(actual, np.eye(2)[answers][None]))
    counts = {"error": (7, 40), "sensitivity": (8, 10), "specificity": (25, 30)}
    for name, count in (counts | {"ppv": (8, 13), "npv": (25, 27)}).items():
        assert ends(found[name]) == pytest.approx(ends(wilson(*count))), name
    below = np.hypot(0.8 - wilson(8, 10).low, 25 / 30 - wilson(25, 30).low) / 2
    assert found["balanced_accuracy"].low == pytest.approx((0.8 + 25 / 30) / 2 - below)


@pytest.mark.parametrize("wrong", [0, 1])
def test_zero_errors_and_all_errors_still_leave_doubt(wrong):
    actual = TARGETS[2]
    found = estimate_all(predictions_of(actual, np.eye(2)[actual ^ wrong][None], ROWS % 4))
    for name in ("error", "balanced_accuracy", "auc", "macro_f1", "sensitivity", "ppv"):
        assert found[name].value == (wrong if name == "error" else 1 - wrong)
        assert 0.01 < found[name].high - found[name].low < 0.3, name
    assert np.isfinite(ends(found["log_loss"])).all()
    assert found["brier"].high >= found["error"].high / 4
    assert found["log_loss"].high >= found["error"].high * np.log(2)


def test_what_the_rows_cannot_define_is_left_out():
    one_class = estimate_all(predictions_of(np.zeros(9, dtype=int), np.tile([0.9, 0.1], (1, 9, 1))))
    defined = {name for name, metric in METRICS.items() if "classification" in metric.tasks}
    assert defined - set(one_class) == {"auc", "sensitivity", "ppv"}
    assert set(estimate_all(predictions_of(np.ones(9), np.zeros((1, 9))))) == {"rmse", "mae"}


@seeded
@given(
    classes=st.sampled_from([0, 2, 4]),
    rows=st.integers(2, 25),
    folds=st.integers(1, 25),
    repeats=st.integers(1, 3),
    noise=st.sampled_from([0, 1, 100]),
    grouped=st.booleans(),
    seed=st.integers(0, 1000),
)
def test_folds_that_lack_a_class_give_no_nan(classes, rows, folds, repeats, noise, grouped, seed):
    rng = np.random.default_rng(seed)
    actual = np.minimum(rng.geometric(0.7, rows), classes) - 1 if classes else rng.normal(size=rows)
    units = np.arange(rows) // (1 + 2 * grouped)
    outputs = noisy(actual, classes, noise, repeats, seed)
    predictions = predictions_of(actual, outputs, units % folds, units if grouped else None)
    found = estimate_all(predictions)
    assert ("error" if classes else "rmse") in found
    for name, estimate in found.items():
        assert -np.inf < estimate.low <= estimate.value <= estimate.high < np.inf, name
    assert np.isfinite(list(baselines(predictions).values())).all()


def test_the_baselines_are_the_best_constant_answers():
    entropy = -(np.log(1 / 3) + 2 * np.log(2 / 3)) / 3
    chance = {"balanced_accuracy": 0.5, "auc": 0.5, "macro_f1": 0.5}
    expected = {"error": 1 / 3, "brier": 2 / 9, "log_loss": entropy} | chance
    assert baselines(predictions_of(TARGETS[2], noisy(TARGETS[2], 2))) == pytest.approx(expected)
    found = baselines(predictions_of(np.array([0.0, 0, 0, 4]), np.zeros((1, 4))))
    assert found == pytest.approx({"rmse": np.sqrt(3), "mae": 1, "r2": 0})
