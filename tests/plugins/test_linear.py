"""The penalised models reach the optimum that an independent solver finds."""

import numpy as np
import pytest
from scipy import sparse as sp
from scipy.optimize import minimize
from scipy.special import log_softmax
from sklearn.linear_model import ElasticNet, Lasso, LogisticRegression, Ridge

from censored import censored_table
from plugins.builtin import MODELS, estimator, quantities, saga_logistic

NUDGE = 0.01  # small enough that no probability rounds to 0 or 1


def table(shape, classes):
    rows, width = {"wide": (30, 80), "tall": (900, 70), "sparse": (70, 90)}.get(shape, (80, 8))
    X, y = quantities(classes, rows, width)
    if shape == "sparse":
        X[:, 3:] *= np.random.default_rng(1).random((rows, width - 3)) < 0.1
        return sp.csr_array(np.maximum(X, 0)), y
    if shape == "degenerate":
        X[:, 3], X[:, 4], X[:, 5] = X[:, 0], 0, -X[:, 1]
    if shape == "separable":
        X[:, 3] = (y - y.mean()) / y.std()
    return X, y


def logistic_objective(X, y, strength, l1, weights):
    """For (1 + columns, outputs) weights. One output is the second of two classes."""
    scores = X @ weights[1:] + weights[0]
    if weights.shape[1] == 1:
        scores = np.column_stack([np.zeros(len(y)), scores])
    logs = log_softmax(scores, axis=1)
    misses = (np.exp(logs) - np.eye(logs.shape[1])[y])[:, -weights.shape[1] :] / len(y)
    penalty = np.abs(weights[1:]).sum() if l1 else np.square(weights[1:]).sum() / 2
    gradient = np.vstack([misses.sum(axis=0), X.T @ misses])
    return strength * penalty - logs[np.arange(len(y)), y].mean(), gradient


def weights_along_path(name, X, y):
    """Every third λ with its weights, read back from predictions for one column at a time."""
    values = MODELS[name].path.values
    probes = NUDGE * np.eye(X.shape[1] + 1)[:, 1:]
    probes = sp.csr_array(probes) if sp.issparse(X) else probes
    path = estimator(name, **{"lambda": values[0]}).predict_path(X, y, probes, values)
    *steps, last = zip(values, path, strict=True)
    for strength, output in [*steps[::3], last]:
        scores = output[:, None] if output.ndim == 1 else np.log(output)
        if scores.shape[1] == 2:
            scores = np.diff(scores)
        weights = np.vstack([scores[0], (scores[1:] - scores[0]) / NUDGE])
        if scores.shape[1] > 2:  # a softmax hides a shift, and the penalty decides it
            centre = np.median if name.startswith("l1") else np.mean
            weights -= centre(weights, axis=1, keepdims=True)
        yield strength, weights


def l1_optimum(X, y, strength, start):
    """With each weight split into its positive and negative part, the problem is smooth."""

    def joined(parts):
        return np.subtract(*parts.reshape(2, *start.shape))

    cost = np.full((2, *start.shape), strength)
    cost[:, 0] = 0

    def objective(parts):
        loss, gradient = logistic_objective(X, y, 0, True, joined(parts))
        slopes = np.stack([gradient, -gradient]) + cost
        return (loss + cost.ravel() @ parts) / strength, slopes.ravel() / strength

    parts = np.maximum([start, -start], 0).ravel()
    options = {"ftol": 1e-15, "gtol": 1e-5}
    bounds = [(0, None)] * len(parts)
    return joined(minimize(objective, parts, jac=True, bounds=bounds, options=options).x)


def stacked(fitted):
    return np.vstack([np.atleast_1d(fitted.intercept_), np.atleast_2d(fitted.coef_).T])


SHAPES = ["plain", "wide", "sparse", "degenerate", "separable"]


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("shape", [*SHAPES, "tall"])
def test_the_l2_logistic_path_reaches_scikit_learn_s_optimum(shape, classes):
    X, y = table(shape, classes)
    reference = LogisticRegression(solver="newton-cg", tol=1e-10, max_iter=500, warm_start=True)
    for strength, weights in weights_along_path("l2_logistic", X, y):
        best = stacked(reference.set_params(C=1 / (len(y) * strength)).fit(X, y))
        found, least = (logistic_objective(X, y, strength, False, w)[0] for w in (weights, best))
        assert found == pytest.approx(least, abs=1e-6), f"λ = {strength}"
    assert np.abs(best[1:]).max() > 1


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("shape", SHAPES)
def test_the_l1_logistic_path_reaches_a_general_solver_s_optimum(shape, classes):
    X, y = table(shape, classes)
    best, sizes = np.zeros((X.shape[1] + 1, 1 if classes == 2 else classes)), set()
    for strength, weights in weights_along_path("l1_logistic", X, y):
        best = l1_optimum(X, y, strength, best)
        found, least = (logistic_objective(X, y, strength, True, w)[0] for w in (weights, best))
        assert least - 1e-4 < found < least + 1e-6, f"λ = {strength}"  # the solver stops earlier
        sizes.add(np.count_nonzero(best[1:]))
    assert len(sizes) > 1


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("strength", [0.07, 0.004])
def test_an_l1_fit_between_the_path_s_values_meets_the_optimality_conditions(classes, strength):
    X, y = table("wide", classes)
    fitted = estimator("l1_logistic", **{"lambda": strength}).fit(X, y)
    misses = (fitted.predict_proba(X) - np.eye(classes)[y])[:, -len(fitted.coef_) :]
    pull, used = -misses.T @ X / (len(y) * strength), fitted.coef_ != 0
    assert 0 < used.mean() < 0.5
    assert pull[used] == pytest.approx(np.sign(fitted.coef_[used]), abs=0.01)
    assert np.abs(pull[~used]).max() < 1.01
    assert misses.mean(axis=0) == pytest.approx(0, abs=1e-4)


@pytest.mark.parametrize("name", ["l1_logistic", "l2_logistic"])
def test_the_intercept_is_not_penalised(name):
    X, _ = quantities(2, rows=100)
    fitted = estimator(name, **{"lambda": 1e6}).fit(X, (np.arange(100) < 10).astype(int))
    assert fitted.predict_proba(X)[:, 1] == pytest.approx(0.1, abs=1e-5)


@pytest.mark.parametrize("name", ["ridge", "lasso"])
@pytest.mark.parametrize("shape", ["plain", "wide", "sparse", "degenerate", "tall"])
def test_the_least_squares_paths_reach_scikit_learn_s_optimum(name, shape):
    X, y = table(shape, 0)
    y = (y - y.mean()) / y.std()
    plain = X.toarray() if sp.issparse(X) else X
    lasso = Lasso(tol=1e-7, max_iter=10**6, warm_start=True, precompute=True)

    def objective(weights, strength):
        penalty = np.abs(weights[1:]) if name == "lasso" else weights[1:] ** 2 / 2
        return np.mean((X @ weights[1:, 0] + weights[0] - y) ** 2) / 2 + strength * penalty.sum()

    for strength, weights in weights_along_path(name, X, y):
        reference = lasso.set_params(alpha=strength)
        if name == "ridge":
            reference = Ridge(alpha=len(y) * strength, solver="svd")
        least = objective(stacked(reference.fit(plain, y)), strength)
        assert objective(weights, strength) == pytest.approx(least, abs=1e-6), f"λ = {strength}"
    assert least < 0.2


@pytest.mark.parametrize("name", ["ridge", "lasso"])
def test_the_units_of_the_target_do_not_change_what_lambda_means(name):
    X, y = quantities(0)
    grams, kilos = (estimator(name, **{"lambda": 0.1}).fit(X, y * unit) for unit in (1000, 1))
    assert grams.predict(X) == pytest.approx(1000 * kilos.predict(X))
    assert kilos.predict(X).mean() == pytest.approx(y.mean())


@pytest.mark.parametrize("shape", ["plain", "degenerate", "separable"])
@pytest.mark.parametrize("name", ["l1_logistic", "l2_logistic"])
def test_the_solvers_for_large_problems_reach_the_same_optimum(name, shape, monkeypatch):
    """The tests above hold the solvers for small problems to independent ones."""
    X, y = table(shape, 5)

    def objectives():
        path = weights_along_path(name, X, y)
        return [logistic_objective(X, y, s, name == "l1_logistic", w)[0] for s, w in path]

    expected = objectives()
    for limit in ("newton.MOST_ACTIVE", "l2.DIRECT_WORK", "newton.SINGLE_WORK"):
        monkeypatch.setattr(f"automl_plugins.linear.{limit}", 0)
    found = objectives()
    assert found != expected
    assert found == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("classes", [2, 3])
def test_a_small_pool_of_columns_reaches_the_optimum_of_them_all(classes, monkeypatch):
    X, y = table("wide", classes)

    def objectives():
        path = weights_along_path("l1_logistic", X, y)
        return [logistic_objective(X, y, strength, True, w)[0] for strength, w in path]

    expected = objectives()
    monkeypatch.setattr("automl_plugins.linear.l1.POOL", 2)
    found = objectives()
    assert found != expected
    assert found == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("shape", ["degenerate", "wide", "sparse"])
def test_the_elastic_net_equals_scikit_learn_s(shape):
    X, y = table(shape, 0)
    found = estimator("elastic_net", **{"lambda": 0.02, "l2_ratio": 3}).fit(X, y).coef_[0]
    dense = X.toarray() if sp.issparse(X) else X
    expected = ElasticNet(0.08, l1_ratio=0.25, tol=1e-10).fit(dense, y / y.std()).coef_
    assert 2 < np.count_nonzero(expected) < len(expected)
    assert found / y.std() == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize(("classes", "most_active"), [(2, 250), (4, 250), (4, 0)])
def test_the_logistic_elastic_net_equals_scikit_learn_s(classes, most_active, monkeypatch):
    monkeypatch.setattr("automl_plugins.linear.newton.MOST_ACTIVE", most_active)
    X, y = table("plain", classes)
    found = estimator("elastic_net_logistic", **{"lambda": 0.02, "l2_ratio": 3}).fit(X, y)
    reference = saga_logistic(C=1 / (0.08 * len(y)), l1_ratio=0.25, max_iter=5000).fit(X, y)
    assert 0 < np.count_nonzero(reference.coef_) < reference.coef_.size
    assert found.coef_ == pytest.approx(reference.coef_, abs=2e-3)


@pytest.mark.parametrize("sparse", [False, True])
@pytest.mark.parametrize(
    ("name", "classes"),
    [("ridge", 0), ("lasso", 0), ("l1_cox", 0), ("l2_cox", 0)]
    + [(name, classes) for name in ("l1_logistic", "l2_logistic") for classes in (2, 3)],
)
def test_a_whole_weight_is_so_many_copies_of_the_row(name, classes, sparse):
    survival = name.endswith("cox")
    X, y = censored_table(80, 8, tied=True) if survival else table("plain", classes)
    counts = np.random.default_rng(0).choice([1, 1, 2, 7], len(y))
    X, copies = sp.csr_array(X) if sparse else X, np.repeat(np.arange(len(y)), counts)
    model, times = estimator(name, **{"lambda": 0.02}), [np.array([2.0, 4.0])] * survival

    def predictions(rows, **weights):
        return next(model.predict_path(X[rows], y[rows], X, [0.02], *times, **weights))

    everyone, weights = np.arange(len(y)), counts / counts.mean()
    expected = predictions(copies)
    assert predictions(everyone) != pytest.approx(expected, rel=0.02)
    assert predictions(everyone, sample_weight=weights) == pytest.approx(expected, rel=5e-3)
    expected = model.fit(X[copies], y[copies]).coef_
    assert model.fit(X, y, weights).coef_ == pytest.approx(expected, abs=5e-3)
