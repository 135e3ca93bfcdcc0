import numpy as np
import pytest
from scipy import sparse as sp
from sksurv.linear_model import CoxnetSurvivalAnalysis, CoxPHSurvivalAnalysis

from automl_core.plugin import kaplan_meier
from automl_plugins.linear.cox import PartialLikelihood
from censored import censored_table
from plugins.builtin import STRATEGIES, estimator, scorer

TIMES = np.array([1.0, 2.0, 4.0, 7.0])
ties = pytest.mark.parametrize("tied", [False, True])


def risks_of(oracle, X, **options):
    return np.array([1 - curve(TIMES) for curve in oracle.predict_survival_function(X, **options)])


@ties
@pytest.mark.parametrize(("rows", "width"), [(80, 6), (40, 60), (400, 110)])
def test_the_l2_path_and_baseline_hazard_match_scikit_survival(rows, width, tied):
    X, y = censored_table(rows, width, tied)
    values = (1.0, 0.1, 0.03) if rows < 100 else (0.1,)
    path = estimator("l2_cox", **{"lambda": 1}).predict_path(X, y, X[:9], values, TIMES)
    for strength, risks in zip(values, path, strict=True):
        oracle = CoxPHSurvivalAnalysis(alpha=strength * rows).fit(X, y)
        fitted = estimator("l2_cox", **{"lambda": strength}).fit(X, y)
        assert np.abs(oracle.coef_).max() > 0.1
        np.testing.assert_allclose(fitted.coef_[0], oracle.coef_, atol=3e-3)
        for found in (risks, fitted.predict_risk(X[:9], TIMES)):
            np.testing.assert_allclose(found, risks_of(oracle, X[:9]), atol=3e-3)


@ties
@pytest.mark.parametrize(("width", "l2_ratio"), [(6, 0), (150, 0), (300, 0), (300, 2)])
def test_the_l1_path_and_baseline_hazard_match_coxnet(width, l2_ratio, tied):
    X, y = censored_table(80, width, tied)
    values, name = (0.2, 0.1, 0.05), "elastic_net_cox" if l2_ratio else "l1_cox"
    alphas = np.array(values) * (1 + l2_ratio)
    oracle = CoxnetSurvivalAnalysis(
        alphas=alphas, l1_ratio=1 / (1 + l2_ratio), tol=1e-14, fit_baseline_model=True
    ).fit(X, y)
    models = [estimator(name, l2_ratio=l2_ratio, **{"lambda": value}) for value in values]
    path = list(models[0].predict_path(X, y, X[:9], values, TIMES))
    for model, risks, coef, alpha in zip(models, path, oracle.coef_.T, alphas, strict=True):
        assert coef.any()
        np.testing.assert_allclose(model.fit(X, y).coef_[0], coef, atol=3e-3)
        np.testing.assert_allclose(risks, risks_of(oracle, X[:9], alpha=alpha), atol=3e-3)


@pytest.mark.parametrize("name", ["l1_cox", "l2_cox"])
def test_a_sparse_matrix_gives_the_same_model(name):
    X, y = censored_table(80, 20, tied=True)
    X = X * (X > 0.5)
    fits = [estimator(name, **{"lambda": 0.03}).fit(matrix, y) for matrix in (X, sp.csr_array(X))]
    np.testing.assert_allclose(fits[0].coef_, fits[1].coef_, atol=1e-2)


def test_the_derivatives_are_those_of_the_loss():
    X, y = censored_table(30, 3, tied=True)
    loss, scores, change, step = PartialLikelihood(y), X.T[:1] + 0.3, X.T[1:2] + 1, 1e-6
    here, above, below = (loss.at(scores + sign * step * change) for sign in (0, 1, -1))
    assert (above.value - below.value) / (2 * step) == pytest.approx(np.vdot(here.slope, change))
    bend = (above.slope - below.slope) / (2 * step)
    np.testing.assert_allclose(here.times(change), bend, atol=1e-8)
    np.testing.assert_allclose(here.hessian(np.eye(30), None) @ change[0], bend[0], atol=1e-8)


@pytest.mark.parametrize("name", ["l1_cox", "l2_cox"])
@pytest.mark.parametrize("events", [0, 1, 30])
def test_rows_in_perfect_order_or_without_events_give_valid_risks(name, events):
    X, y = censored_table(30, 3)
    y["time"], y["event"] = np.exp(-X[:, 0]), np.arange(30) < events
    risks = estimator(name, **{"lambda": 1e-7}).fit(X, y).predict_risk(5 * X, TIMES)
    assert ((risks >= 0) & (risks <= 1)).all()
    assert risks.any() == (events > 0)


def test_boosting_finds_a_risk_that_no_line_can():
    X, y = censored_table(900, 3, hazard=lambda X: 1.5 * (np.abs(X[:, 0]) > 1))
    params = {"depth": 2, "learning_rate": 0.1, "column_share": 0.8, "leaf_penalty": 3, "bins": 99}
    boosted = estimator(
        "gradient_boosting", "survival", [0] * 3, **params, linear_share=0.5, rounds=60
    ).set_params(random_state=0)
    risks, high = boosted.fit(X, y).predict_risk(X, TIMES)[:, 1], np.abs(X[:, 0]) > 1
    truth = [kaplan_meier(y[rows], TIMES)[1] for rows in (~high, high)]
    assert [risks[~high].mean(), risks[high].mean()] == pytest.approx(truth, abs=0.07)


def test_the_log_rank_score_sums_observed_less_expected_over_groups():
    X, y = censored_table(90, 3, tied=True)
    groups = np.digitize(X[:, 0], [-0.5, 0.5])

    def statistic(groups):
        expected = np.zeros(groups.max() + 1)
        for time in y["time"][y["event"]]:
            at_risk = groups[y["time"] >= time]
            expected += np.bincount(at_risk, minlength=len(expected)) / len(at_risk)
        return ((np.bincount(groups, y["event"]) - expected) ** 2 / expected).sum()

    two = (groups > 0).astype(int)
    for matrix in (two[:, None] * 1.0, sp.csr_array(two[:, None] * 1.0)):
        assert scorer("log_rank", matrix, y)(np.arange(1)) == pytest.approx([statistic(two)])
    score = scorer("adjusted_log_rank", np.column_stack([two, groups]) * 1.0, y, [0, 3])
    assert score(np.arange(2)) == pytest.approx([statistic(two), statistic(groups) - 1])


def test_a_feature_adds_to_the_others_what_it_is_worth_among_them():
    X, y = censored_table(90, 4)
    X[:, 3] = X[:, 0]
    score = scorer("adjusted_log_rank", X, y)
    added = score(np.array([1, 3]), np.array([0, 2]))
    assert added[0] == pytest.approx(score(np.array([1]), np.arange(3))[0], rel=1e-4)
    assert added[1] < 1e-3 < added[0]


@pytest.mark.parametrize("strategy", ["top_k", "forward", "backward"])
def test_every_strategy_finds_two_genes_among_20_000(strategy):
    X, y = censored_table(100, 20_000, hazard=lambda X: 1.5 * (X[:, 7] - X[:, 11]))
    subsets = STRATEGIES[strategy].search(scorer("adjusted_log_rank", X, y), X.shape[1], 2)
    assert {7, 11} in [set(subset) for subset in subsets]
