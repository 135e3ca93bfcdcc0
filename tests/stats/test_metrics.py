from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import brentq
from scipy.special import expit, logit
from sklearn import metrics
from sklearn.linear_model import LogisticRegression

from automl_core.stats.intervals import wilson
from plugins.builtin import METRICS
from stats.held_out import baselines, ends, estimate_all, noisy, predictions_of, seeded

ROWS = np.arange(90)
TARGETS = {2: (ROWS % 3 == 0).astype(int), 3: np.minimum(ROWS % 5, 2), 0: np.sqrt(ROWS)}
OF_ANSWERS = {
    "error": metrics.zero_one_loss,
    "balanced_accuracy": metrics.balanced_accuracy_score,
    "macro_f1": partial(metrics.f1_score, average="macro"),
}


def of_risks(events, risks):
    unpenalised = LogisticRegression(C=1e12, solver="newton-cholesky", tol=1e-12)
    return {
        "average_precision": metrics.average_precision_score(events, risks),
        "calibration_slope": unpenalised.fit(logit(risks)[:, None], events).coef_.item(),
        "calibration_intercept": brentq(
            lambda a: (expit(a + logit(risks)) - events).sum(), -50, 50
        ),
        "observed_expected": events.sum() / risks.sum(),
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
        "average_precision": metrics.average_precision_score(
            actual, output[:, 1] if two else output
        ),
        "brier": metrics.brier_score_loss(actual, output),
        "brier_skill": metrics.r2_score(
            np.eye(output.shape[1])[actual], output, multioutput="variance_weighted"
        ),
    }
    if two:
        values |= of_risks(actual == positive, output[:, positive])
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
    if classes == 2:  # these are means over the repeats
        each = [of_risks(actual == 1, own[:, 1]) for own in outputs]
        expected |= {name: np.mean([own[name] for own in each]) for name in each[0]}
    if classes == 3:
        each = [metrics.average_precision_score(actual, own) for own in outputs]
        expected["average_precision"] = np.mean(each)
    assert found | {"auc": 0} == pytest.approx(expected | {"auc": 0})


@pytest.mark.parametrize(("slope", "shift"), [(1, 0), (0.02, 0), (6, 0), (1, -12), (-1, 3)])
def test_tied_and_badly_calibrated_risks_equal_the_oracles(slope, shift):
    rng = np.random.default_rng(0)
    scores = rng.normal(-2, 1, 400).round(1)
    actual, risk = (rng.random(400) < expit(scores)).astype(int), expit(slope * scores + shift)
    found = values_of(predictions_of(actual, np.column_stack([1 - risk, risk])[None]))
    expected = of_risks(actual == 1, risk)
    assert {name: found[name] for name in expected} == pytest.approx(expected, rel=1e-4)


def test_on_a_holdout_the_calibration_intervals_are_about_the_textbook_ones():
    rng = np.random.default_rng(0)
    risk = expit(rng.normal(-2, 1, 20_000))
    actual, output = (rng.random(20_000) < risk).astype(int), np.column_stack([1 - risk, risk])
    X, weights = np.column_stack([np.ones(20_000), logit(risk)]), risk * (1 - risk)
    errors = {
        "calibration_slope": np.linalg.inv(X.T @ (weights[:, None] * X))[1, 1] ** 0.5,
        "calibration_intercept": weights.sum() ** -0.5,
        "observed_expected": weights.sum() ** 0.5 / risk.sum(),
    }
    found = estimate_all(predictions_of(actual, output[None]))
    rows = np.repeat(np.arange(20_000), 4)
    copied = estimate_all(predictions_of(actual[rows], output[None, rows], groups=rows))
    for name, error in errors.items():
        for own in (found, copied):  # copies of a row, in one group, add nothing
            assert np.ptp(ends(own[name])) == pytest.approx(2 * 1.96 * error, rel=0.05), name


def test_the_interval_of_brier_skill_is_a_paired_bootstrap_s():
    rng = np.random.default_rng(0)
    risk = expit(rng.normal(-3.5, 1.2, 5000))
    actual = (rng.random(5000) < risk).astype(int)
    draws = rng.integers(5000, size=(1000, 5000))
    skills = 1 - ((actual - risk)[draws] ** 2).mean(axis=1) / actual[draws].var(axis=1)
    found = estimate_all(predictions_of(actual, np.column_stack([1 - risk, risk])[None]))
    assert ends(found["brier_skill"]) == pytest.approx(
        np.quantile(skills, [0.025, 0.975]), abs=0.005
    )
    assert found["brier_skill"].low > 0
    assert found["brier"].high > actual.var()  # unpaired, it shows nothing


def test_a_model_with_no_features_or_no_overlap_has_no_calibration_slope():
    folds = ROWS % 4
    for risk in (0.3 + folds / 100, 0.2 + 0.5 * TARGETS[2] + ROWS / 1000):
        found = estimate_all(
            predictions_of(TARGETS[2], np.column_stack([1 - risk, risk])[None], folds)
        )
        assert "calibration_slope" not in found
        assert "calibration_intercept" in found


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
    defined = {
        name
        for name, metric in METRICS.items()
        if "classification" in metric.tasks and metric.default
    }
    assert defined - set(one_class) == {
        "auc",
        "brier_skill",
        "sensitivity",
        "ppv",
        "average_precision",
        "calibration_slope",
        "calibration_intercept",
        "observed_expected",
    }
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
    chance = {"balanced_accuracy": 0.5, "auc": 0.5, "macro_f1": 0.5, "average_precision": 1 / 3}
    expected = {"error": 1 / 3, "brier": 2 / 9, "brier_skill": 0, "log_loss": entropy} | chance
    assert baselines(predictions_of(TARGETS[2], noisy(TARGETS[2], 2))) == pytest.approx(expected)
    found = baselines(predictions_of(np.array([0.0, 0, 0, 4]), np.zeros((1, 4))))
    assert found == pytest.approx({"rmse": np.sqrt(3), "mae": 1, "r2": 0})


def test_average_precision_s_interval_is_as_wide_as_the_jackknife_s():
    rng = np.random.default_rng(0)
    y = 1 * (rng.random(400) < 0.2)
    risks = 1 / (1 + np.exp(-rng.normal(size=400) - y))
    held_out, metric = (
        predictions_of(y, np.stack([1 - risks, risks], -1)[None]),
        METRICS["average_precision"],
    )
    without = [metric.value(held_out.take(np.arange(400) != row)) for row in range(400)]
    found = metric.evaluate(held_out)
    assert found.value - found.low == pytest.approx(1.966 * np.std(without) * 399**0.5, rel=0.08)
