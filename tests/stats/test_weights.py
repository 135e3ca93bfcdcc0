"""A row of weight k counts as k copies of it do, but proves no more than one."""

from dataclasses import astuple

import numpy as np
import pytest
from scipy.special import softmax
from sklearn import metrics

from automl_core.core.rows import RowInfo
from automl_core.plugin import Metric, Predictions
from automl_core.stats.intervals import Sampling
from automl_core.tasks import TASKS
from censored import outcomes
from plugins.builtin import METRICS

ROWS = 150
RNG = np.random.default_rng(0)
WEIGHTS = RNG.integers(1, 6, ROWS)
SIGNAL = RNG.normal(size=ROWS)


def classes(count):
    y = np.digitize(SIGNAL + RNG.normal(size=ROWS), [0.5, -0.5][: count - 1][::-1])
    output = softmax(np.outer(SIGNAL, np.arange(count)), axis=1)
    return TASKS["classification"](tuple("abc"[:count])), y, output


def survival():
    time, end = RNG.exponential(np.exp(-SIGNAL)).round(1) + 0.1, RNG.uniform(0, 4, ROWS).round(1)
    times = (0.3, 0.6, 1.0)
    risks = 1 - np.exp(-np.outer(np.exp(SIGNAL), times))
    return TASKS["survival"](times=times), outcomes(time <= end, np.minimum(time, end)), risks


CASES = {
    "two": classes(2),
    "three": classes(3),
    "values": (TASKS["regression"](), np.exp(SIGNAL + RNG.normal(size=ROWS) / 3), np.exp(SIGNAL)),
    "survival": survival(),
}
PAIRS = [
    (case, m)
    for case, (task, _, _) in CASES.items()
    for m in METRICS.values()
    if task.name in m.tasks
]


def scored(case, rows=slice(None), weights=None):
    task, y, output = CASES[case]
    info = RowInfo(y[rows], weights=None if weights is None else weights.astype(float))
    answers = task.decide(info, output[rows], None).answer(output[rows])
    folds = np.zeros(len(info), dtype=int)
    return Predictions.single(info, answers, folds, task, Sampling(0.95, independent=True))


@pytest.mark.parametrize(("case", "metric"), PAIRS, ids=lambda each: getattr(each, "name", each))
def test_each_metric_and_baseline_is_that_of_repeated_rows_whatever_the_scale(case, metric):
    copies = scored(case, np.repeat(np.arange(ROWS), WEIGHTS))
    found, scaled = (metric.evaluate(scored(case, weights=WEIGHTS * k)) for k in (1, 1e-4))
    if (expected := metric.evaluate(copies)) is None:
        assert found is None
        return
    # The median of an even count is a matter of convention, and the skill rests on one.
    assert found.value == pytest.approx(expected.value, rel=1e-3 if "mae" in metric.name else 1e-6)
    assert found.value != pytest.approx(metric.value(scored(case)), rel=1e-6)
    assert astuple(scaled) == pytest.approx(astuple(found), rel=1e-3)
    assert found.high - found.low > 1.3 * (expected.high - expected.low)
    if metric.selectable:
        baseline = metric.without_features(scored(case, weights=WEIGHTS))
        assert baseline == pytest.approx(metric.without_features(copies), rel=0.02)


@pytest.mark.parametrize(
    ("name", "oracle"),
    [
        ("mape", metrics.mean_absolute_percentage_error),
        ("poisson_deviance", metrics.mean_poisson_deviance),
    ],
)
def test_the_metrics_of_amounts_are_those_of_scikit_learn(name, oracle):
    metric = METRICS[name]
    _, y, output = CASES["values"]
    expected = oracle(y, output, sample_weight=WEIGHTS)
    assert metric.value(scored("values", weights=WEIGHTS)) == pytest.approx(expected)


def test_a_plugins_score_is_given_the_weights():
    metric = Metric(name="kappa", score=metrics.cohen_kappa_score, weighted=True)
    predictions = scored("two", weights=WEIGHTS)
    expected = metrics.cohen_kappa_score(
        predictions.actual, predictions.predicted[0], sample_weight=WEIGHTS
    )
    assert metric.value(predictions) == pytest.approx(expected)


@pytest.mark.parametrize("rule", [None, "sensitivity:0.8", "specificity:0.8"])
def test_calibration_and_cut_offs_follow_the_weights(rule):
    _, y, output = CASES["two"]
    task = TASKS["classification"](("a", "b"), threshold_rule=rule)
    weights = np.where(y, 1.0, 8.0) * np.where(SIGNAL > 0.5, 3, 1)
    decision = task.decide(RowInfo(y, weights=weights), output, None, calibrate=True)
    predicted, risks = decision.answer(output)
    share = np.average(y, weights=weights)
    assert np.average(risks[:, 1], weights=weights) == pytest.approx(share, rel=0.05)
    if rule:
        among = y == rule.startswith("sens")
        right = np.average((predicted == y)[among], weights=weights[among])
        assert 0.79 < right < 0.86


def test_weights_that_round_badly_leave_a_certain_share_and_equal_risks_alone():
    task = TASKS["classification"](("a", "b"), threshold_rule="sensitivity:0.9")
    y, equal = CASES["two"][1], np.full((ROWS, 2), 0.5)
    for seed in range(20):
        weights = np.random.default_rng(seed).random(ROWS)
        share = Sampling(0.95, weights=weights).proportion(np.ones((2, ROWS), bool))
        assert 0.9 < share.low < share.value <= share.high == 1
        assert task.decide(RowInfo(y, weights=weights), equal, None).threshold(1) == 0
