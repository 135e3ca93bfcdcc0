"""The network against numerical gradients, the published update, and targets of known truth."""

import numpy as np
import pytest
from scipy.optimize import approx_fprime
from scipy.special import log_expit, log_softmax

from automl_plugins.smooth import network
from plugins.builtin import MODELS, estimator

SETTING = {**MODELS["network"].starts[0], "units": 32, "epochs": 60, "random_state": 0}
LOSSES = {
    "squared": lambda scores, targets: (scores - targets) ** 2 / 2,
    "binary": lambda scores, targets: -log_expit(scores * (2 * targets - 1)),
    "softmax": lambda scores, targets: -targets * log_softmax(scores, axis=1),
}


def fitted(X, y, **params):
    task = "classification" if y.dtype.kind == "i" else "regression"
    return estimator("network", task, **SETTING | params).fit(X, y)


@pytest.mark.parametrize("loss", LOSSES)
def test_the_gradients_are_those_of_the_weighted_loss(loss):
    rng, outputs = np.random.default_rng(0), 3 if loss == "softmax" else 1
    inputs, shares = rng.normal(size=(9, 2)), rng.random((9, 1))
    targets, masks = np.eye(3)[np.arange(9) % 3, :outputs], 2.0 * (rng.random((2, 9, 4)) < 0.7)

    def layers(flat):
        return flat[:12].reshape(3, 4), flat[12:32].reshape(5, 4), flat[32:].reshape(5, outputs)

    def total(flat):
        hidden, (*inner, last) = inputs, layers(flat)
        for layer, mask in zip(inner, masks, strict=True):
            hidden = mask * np.maximum(layer[0] + hidden @ layer[1:], 0)
        return (shares * LOSSES[loss](last[0] + hidden @ last[1:], targets)).sum()

    weights, found = rng.normal(0.3, 0.4, 32 + 5 * outputs), np.empty(32 + 5 * outputs)
    examples = inputs, targets, shares, loss != "squared"
    network.backpropagate(*examples, list(masks), layers(weights), layers(found))
    assert np.count_nonzero(found) > 25
    assert found == pytest.approx(approx_fprime(weights, total), abs=1e-4)


def test_a_step_is_adamw_s_and_then_the_group_lasso_s():
    rng, state = np.random.default_rng(0), np.zeros((5, 12), dtype=np.float32)
    weights = state[0] = rng.normal(size=12)
    first = second = 0
    for step in (1, 2, 3):
        gradients = state[1] = rng.normal(size=12)
        network._step(state, state[0, :9].reshape(3, 3), step, 0.1, 0.02, 0.4)
        first, second = 0.9 * first + 0.1 * gradients, 0.99 * second + 0.01 * gradients**2
        direction = first / (1 - 0.9**step) / np.sqrt(second / (1 - 0.99**step))
        weights = 0.98 * weights - 0.1 * direction
        for group in (weights[3:6], weights[6:9]):
            group *= max(1 - 0.4 / np.linalg.norm(group), 0)
        assert state[0] == pytest.approx(weights, abs=1e-5)


@pytest.mark.parametrize("classes", [2, 4])
def test_it_learns_classes_that_no_line_separates(classes):
    X = np.random.default_rng(0).normal(size=(800, 4))
    y = (X[:, 0] * X[:, 1] > 0) + (classes - 2) * (X[:, 2] > 0.5)
    predicted = fitted(X[:600], y[:600]).predict_proba(X[600:]).argmax(axis=1)
    assert (predicted == y[600:]).mean() > 0.88


def test_it_learns_a_step_and_a_curve_in_the_target_s_units():
    X = np.random.default_rng(0).normal(size=(800, 3))
    y = 5e6 + 1e4 * (2 * (X[:, 0] > 0) + np.sin(2 * X[:, 1]))
    errors = fitted(X[:600], y[:600]).predict(X[600:]) - y[600:]
    assert np.mean(errors**2) < 0.06 * y.var()


def test_a_wild_value_moves_a_prediction_only_by_its_logarithm():
    X = np.random.default_rng(0).normal(size=(200, 2))
    assert abs(fitted(X, X[:, 0]).predict(np.array([[1e9, 0]]))[0]) < 50


def test_the_path_trains_only_for_the_epochs_that_are_asked_for():
    X = np.random.default_rng(0).normal(size=(50, 2))
    path = estimator("network", "regression", **SETTING).predict_path(X, X[:, 0], X, (3, 10**9))
    assert next(path) == pytest.approx(fitted(X, X[:, 0], epochs=3).predict(X), abs=1e-5)
