"""The learned kernel against scikit-learn's kernel ridge, refits and numerical gradients."""

import numpy as np
import pytest
from scipy.optimize import approx_fprime
from sklearn.gaussian_process.kernels import Matern
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import LeaveOneOut, cross_val_predict

from automl_plugins.smooth import kernel
from plugins.builtin import estimator, quantities

SETTING = {"width": 0.7, "updates": 0, "lambda": 0.1, "random_state": 0}


def fitted(X, y, **params):
    task = "classification" if y.dtype.kind == "i" else "regression"
    return estimator("learned_kernel", task, **SETTING | params).fit(X, y)


def oracle(X):
    """Kernel ridge on precomputed values, and the function from rows to those values."""
    squashed = np.arcsinh(X)
    matern = Matern(np.sqrt(3) * 0.7 * np.sqrt(2 * squashed.var(axis=0).sum()), nu=1.5)
    return KernelRidge(0.1, kernel="precomputed"), lambda new: matern(np.arcsinh(new), squashed)


def test_with_no_update_it_is_kernel_ridge_regression():
    X, y = quantities(0)
    (ridge, values), new = oracle(X), (X[1:] + X[:-1]) / 2
    expected = y.mean() + ridge.fit(values(X), y - y.mean()).predict(values(new))
    assert fitted(X, y).predict(new) == pytest.approx(expected, abs=0.002 * y.std())


@pytest.mark.parametrize("classes", [2, 3])
def test_probabilities_are_a_logistic_regression_on_scores_of_rows_left_out(classes):
    X, y = quantities(classes, rows=40)
    (ridge, values), targets = oracle(X), np.eye(classes)[y][:, classes == 2 :]
    targets -= targets.mean(axis=0)
    scores = cross_val_predict(ridge, values(X), targets, cv=LeaveOneOut())
    link = LogisticRegression(tol=1e-8).fit(scores / scores.std(), y)
    expected = link.predict_proba(ridge.fit(values(X), targets).predict(values(X)) / scores.std())
    assert expected.std() > 0.2
    assert fitted(X, y).predict_proba(X) == pytest.approx(expected, abs=0.005)


def test_the_factor_s_corner_gives_the_last_rows_left_out():
    X, y = quantities(0, rows=20)
    values = kernel.matern(X, X)
    expected = cross_val_predict(KernelRidge(0.1, kernel="precomputed"), values, y, cv=20)
    system = values + 0.1 * np.eye(20)
    weights, factor = np.linalg.solve(system, y[:, None]), np.linalg.cholesky(system).T
    found = kernel.leave_one_out(y[15:, None], weights[15:], factor[15:, 15:])
    assert found[:, 0] == pytest.approx(expected[15:])


def test_the_gradients_are_those_of_the_fit():
    rng = np.random.default_rng(0)
    points, weights, matern = rng.normal(size=(15, 3)), rng.normal(size=(15, 2)), Matern(3**0.5)
    gradients = np.vstack(
        [approx_fprime(at, lambda x: matern(x[None], points)[0] @ weights) for at in points]
    )
    found = kernel.gradient_products(points, weights)
    assert found == pytest.approx(gradients.T @ gradients, abs=1e-4)


def test_the_metric_finds_one_direction_among_many_columns():
    X = np.random.default_rng(0).normal(size=(500, 15))
    y = np.sin(1.5 * (X[:, 0] - X[:, 1]))
    plain, learned = (
        np.mean((fitted(X[:300], y[:300], updates=count).predict(X[300:]) - y[300:]) ** 2)
        for count in (0, 3)
    )
    assert learned < plain / 4


def test_a_sample_of_the_rows_keeps_a_rare_class(monkeypatch):
    monkeypatch.setattr(kernel, "CALIBRATING_ROWS", 10)
    X, y = quantities(2, rows=200)
    y[7] = 2
    model = fitted(X, y, landmarks=30)
    assert len(model.dump()["landmarks"]) == 30
    risks = model.predict_proba(X)
    assert risks.shape == (200, 3)
    assert (risks.argmax(axis=1) == y).mean() > 0.75
