from dataclasses import astuple, replace

import numpy as np
import pytest
from scipy.optimize import minimize
from sksurv import metrics as oracle
from sksurv.nonparametric import CensoringDistributionEstimator, kaplan_meier_estimator

from automl_core.core.rows import RowInfo
from automl_core.core.settings import Settings
from automl_core.plugin import Predictions, censoring_weights, kaplan_meier
from automl_core.report.figures.survival import observed_risk
from automl_core.stats.intervals import Sampling
from automl_core.tasks.horizon import usual_horizon
from automl_core.tasks.survival import Survival
from censored import censored_table, outcomes
from plugins.builtin import METRICS

METRIC = {name: metric for name, metric in METRICS.items() if "survival" in metric.tasks}
TASK = Survival.of((), Settings(horizon=10.0))
ties = pytest.mark.parametrize("tied", [False, True])


def predictions(rows=150, tied=False, slope=1.0, folds=1, **sampling):
    """With a slope of 1, the true risks. With tied times, risks are tied too."""
    X, y = censored_table(rows, tied=tied)
    scores = slope * (X[:, 0] - X[:, 1] / 2).round(1 if tied else 9)
    risks = -np.expm1(-np.outer(np.exp(scores), TASK.times) / 10)
    answers, sampling = (risks[:, -1], risks), Sampling(0.95, **sampling)
    return Predictions.single(
        RowInfo(y, sampling.groups), answers, np.arange(rows) % folds, TASK, sampling
    )


def censored_just_after(y):
    """scikit-survival's weights count a censoring before the events of its time. This moves it."""
    return outcomes(y["event"], y["time"] + 1e-6 * ~y["event"])


@ties
def test_concordance_matches_scikit_survival_on_pairs_within_folds(tied):
    own = predictions(tied=tied, folds=3)
    counts = 0
    for fold in range(3):
        part = own.take(own.folds[0] == fold)
        y, risks = part.actual, part.predicted[0]
        value, *found = oracle.concordance_index_censored(y["event"], y["time"], risks)
        assert METRIC["concordance"].value(part) == pytest.approx(value)
        counts += np.array(found[:3])
    assert METRIC["concordance"].value(own) == pytest.approx(counts @ [1, 0, 0.5] / counts.sum())


@ties
def test_weighted_metrics_match_scikit_survival(tied):
    own = predictions(tied=tied)
    y, risks = censored_just_after(own.actual), own.probabilities[0]
    brier = oracle.integrated_brier_score(y, y, 1 - risks, TASK.times)
    [area], _ = oracle.cumulative_dynamic_auc(y, y, risks[:, -1], [10.0])
    assert METRIC["integrated_brier"].value(own) == pytest.approx(brier)
    assert METRIC["horizon_auc"].value(own) == pytest.approx(area)

    times, free = kaplan_meier_estimator(y["event"], y["time"])
    free = free[np.searchsorted(times, TASK.times, "right") - 1]
    baseline = oracle.integrated_brier_score(y, y, np.tile(free, (len(y), 1)), TASK.times)
    assert METRIC["integrated_brier"].without_features(own) == pytest.approx(baseline)
    assert METRIC["integrated_brier_skill"].value(own) == pytest.approx(1 - brier / baseline)
    ratio = METRIC["horizon_observed_expected"].value(own)
    assert ratio == pytest.approx((1 - free[-1]) / risks[:, -1].mean())


@ties
def test_the_calibration_slope_maximises_the_weighted_likelihood(tied):
    own = predictions(tied=tied, slope=0.5)
    y, scores = censored_just_after(own.actual), np.log(-np.log1p(-own.predicted[0]))
    followed = CensoringDistributionEstimator().fit(y).predict_proba(np.minimum(y["time"], 10))
    case, control = y["event"] & (y["time"] <= 10), y["time"] > 10

    def loss(coef):
        hazards = np.exp(coef[0] + coef[1] * scores)
        return ((control * hazards - case * np.log(-np.expm1(-hazards))) / followed).sum()

    best = minimize(loss, [0, 1]).x[1]
    assert best > 1.5
    assert METRIC["horizon_calibration_slope"].value(own) == pytest.approx(best, abs=1e-4)


def test_concordance_ranks_rows_whose_risks_at_the_horizon_tie_at_one():
    rng = np.random.default_rng(0)
    x = rng.normal(size=400)
    y = outcomes(np.ones(400, bool), 8 * np.exp(-x + np.log(rng.exponential(size=400)) / 30))
    risks = -np.expm1(-((np.outer(np.exp(x), TASK.times) / 8) ** 30))
    assert (risks[:, -1] == 1).mean() > 0.4
    held_out = Predictions.single(
        RowInfo(y), (risks[:, -1], risks), np.zeros(400, int), TASK, Sampling(0.95)
    )
    expected = oracle.concordance_index_censored(y["event"], y["time"], x)[0]
    assert METRIC["concordance"].value(held_out) == pytest.approx(expected, abs=0.002)


@ties
def test_kaplan_meier_and_its_interval_match_scikit_survival(tied):
    y = predictions(tied=tied).actual
    times, free, ends = kaplan_meier_estimator(y["event"], y["time"], conf_type="log-log")
    np.testing.assert_allclose(kaplan_meier(y, times), 1 - free, atol=1e-12)
    expected = 1 - np.array([free[5], ends[1, 5], ends[0, 5]])
    assert observed_risk(y, times[5], 0.95) == pytest.approx(expected)


def test_weights_give_kaplan_meier_s_risk_even_where_all_follow_up_ends_at_once():
    y = predictions(tied=True).actual
    y = outcomes(y["event"] & (y["time"] <= 10), np.minimum(y["time"], 10))
    happened, weights = censoring_weights(y, TASK.times)
    np.testing.assert_allclose(weights.mean(axis=0), 1)
    np.testing.assert_allclose((weights * happened).mean(axis=0), kaplan_meier(y, TASK.times))


def test_rows_that_never_reach_the_horizon_are_judged_only_at_the_times_that_they_reach():
    own = predictions()
    y = outcomes(own.actual["event"] & (own.actual["time"] < 5.5), own.actual["time"].clip(0, 5.5))
    own = replace(own, actual=y)
    assert [
        name for name, m in METRIC.items() if "horizon" in name and m.value(own) is not None
    ] == []


def test_rows_that_are_alone_in_their_folds_are_paired_across_them():
    metric = METRIC["concordance"]
    assert metric.value(predictions(folds=150)) == metric.value(predictions())


def test_the_interval_has_the_jackknife_s_variance():
    own, metric = predictions(slope=0, independent=True), METRIC["concordance"]
    own = replace(own, predicted=np.random.default_rng(1).random((1, 150)))
    without = [metric.value(own.take(np.arange(150) != row)) for row in range(150)]
    found = metric.evaluate(own)
    assert found.high - found.low == pytest.approx(4 * np.sqrt(149 * np.var(without)), rel=0.05)


@pytest.mark.parametrize("name", METRIC)
def test_copies_of_a_row_in_one_group_prove_no_more_than_the_row(name):
    own = predictions(groups=np.arange(150))
    copies = own.take(np.repeat(np.arange(150), 4))
    once, often = (astuple(METRIC[name].evaluate(each)) for each in (own, copies))
    assert often == pytest.approx(once, abs=2e-3)


def test_equal_risks_or_a_perfect_order_of_a_few_events_leave_a_wide_interval():
    own = predictions(rows=12)
    for risks, value in ((np.zeros(12), 0.5), (-own.actual["time"], 1)):
        found = METRIC["concordance"].evaluate(replace(own, predicted=risks[None]))
        assert found.value == value
        assert found.high - found.low > 0.2


def test_calibration_restores_risks_that_were_too_alike():
    true, timid = predictions(2000), predictions(2000, slope=0.3)
    decision = TASK.decide(RowInfo(timid.actual), timid.probabilities[0], None, calibrate=True)
    assert np.abs(timid.probabilities - true.probabilities).mean() > 0.1
    assert np.abs(decision.answer(timid.probabilities[0])[1] - true.probabilities).mean() < 0.02


@pytest.mark.parametrize(
    ("event", "time", "horizon"),
    [
        (np.arange(100) % 2, np.arange(1, 101) * 37, 2500),  # the median follow-up is 2,812
        (np.ones(100), np.arange(1, 101) / 100, 0.8),  # fewer than 15 rows reach 1
        (np.arange(100) < 20, np.minimum(np.arange(1, 101), 60), 60),  # the study's end
        (np.arange(100) >= 90, np.arange(1, 101), 100),  # the fifth event is at 95
        (np.arange(100) >= 90, np.arange(100), 99),  # and no round time follows it
    ],
)
def test_the_usual_horizon_is_round_and_supported(event, time, horizon):
    assert usual_horizon(outcomes(event, time)) == horizon
