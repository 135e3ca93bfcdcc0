"""Gradient boosting against brute force, scikit-learn, and targets whose truth is known."""

from itertools import product

import numpy as np
import pytest
from sklearn.linear_model import PoissonRegressor, Ridge
from sklearn.preprocessing import scale

from automl_plugins.linear.l2 import l2_path
from automl_plugins.linear.losses import Poisson, Squared
from automl_plugins.trees.growing import Binned, add_steps, choose_splits
from automl_plugins.trees.inputs import TreeInputs
from plugins.builtin import estimator, quantities

SETTING = {
    "rounds": 60,
    "depth": 3,
    "learning_rate": 0.3,
    "column_share": 1.0,
    "leaf_penalty": 1.0,
    "linear_share": 0.5,
    "bins": 256,
    "random_state": 0,
}


def fitted(X, y, levels=None, **params):
    task = "classification" if y.dtype.kind == "i" else "regression"
    levels = levels or [0] * X.shape[1]
    return estimator("gradient_boosting", task, levels, **SETTING | params).fit(X, y)


@pytest.mark.parametrize("outputs", [1, 3])
def test_each_level_takes_the_split_that_brute_force_finds(outputs):
    rng = np.random.default_rng(0)
    X = rng.integers(9, size=(4, 80)).astype(float)
    slopes, curvatures = rng.choice([-1.0, 1.0], (outputs, 80)), rng.uniform(1, 2, (outputs, 80))

    def sums(leaves):
        return np.array(
            [[d[:, leaves == at].sum(1) for at in range(8)] for d in (slopes, curvatures)]
        )

    def gain(leaves):
        G, H = sums(leaves)
        return (G**2 / (H + 2)).sum()

    expected = np.zeros(80, dtype=int)
    for _ in range(3):
        expected = max((2 * expected + (x > cut) for x, cut in product(X, range(9))), key=gain)
    # Slopes of one size, on so few rows, put every row in the sample.
    *_, leaves = choose_splits(Binned.of(X, 80), slopes, curvatures, 2.0, 3, 1.0, 9, rng)
    assert len(set(expected)) > 4
    assert leaves.tolist() == expected.tolist()
    G, H = sums(expected)
    scores = np.ones((outputs, 80))
    steps = add_steps(scores, leaves, 8, slopes, curvatures, 2.0, 0.5)
    assert steps == pytest.approx(-0.5 * G / (H + 2), abs=1e-5)
    assert scores == pytest.approx(1 + steps[leaves].T)


def test_coarse_bins_move_the_threshold_from_tree_to_tree_and_still_find_the_step():
    x = np.arange(100.0)[:, None]
    y = 1.0 * (x[:, 0] > 36)
    fine, coarse = (fitted(x, y, depth=1, bins=bins, linear_share=0.0) for bins in (256, 4))
    assert set(fine.trees.thresholds[:10]) == {36.5}
    assert len(set(coarse.trees.thresholds[:10])) > 5
    assert ((coarse.predict(x) > 0.5) == y).mean() > 0.96


def test_with_no_step_it_is_ridge_regression():
    X, y = quantities(0)
    X = scale(X.clip(-2, 2))  # it is flat beyond three standard deviations
    model = fitted(X, y, rounds=1, learning_rate=0.0, linear_share=1.0)
    assert model.predict(X) == pytest.approx(Ridge(0.03 * len(y)).fit(X, y).predict(X), abs=0.01)


def test_the_poisson_loss_gives_poisson_regression():
    X, latent = quantities(0)
    y = np.random.default_rng(0).poisson(np.exp(latent / 30)).astype(float)
    (weights,) = l2_path(X, Poisson(y), [0.1])
    reference = PoissonRegressor(alpha=0.1, tol=1e-9).fit(X, y)
    assert weights[:, 0] == pytest.approx([reference.intercept_, *reference.coef_], abs=1e-3)


@pytest.mark.parametrize("classes", [2, 3, 6])
def test_it_learns_classes_that_no_line_separates(classes):
    X = np.random.default_rng(0).uniform(-1, 1, (900, 3))
    y = (np.digitize(X[:, 0], np.linspace(-1, 1, classes + 1)[1:-1]) + (X[:, 1] > 0.3)) % classes
    predicted = fitted(X[:600], y[:600]).predict_proba(X[600:]).argmax(axis=1)
    assert (predicted == y[600:]).mean() > 0.9


@pytest.mark.parametrize("like", [-1, 1])
def test_one_split_puts_missing_cells_with_either_end(like):
    x = np.tile([-1, 1, np.nan], 20)[:, None]
    y = np.nan_to_num(x[:, 0], nan=like)
    model = fitted(x, y, rounds=1, depth=1, learning_rate=0.5, leaf_penalty=0.0, linear_share=0.0)
    assert model.predict(x) == pytest.approx((y + y.mean()) / 2, abs=1e-5)


@pytest.mark.parametrize("levels", [6, 30])
def test_one_split_parts_levels_whatever_their_codes(levels):
    codes = np.arange(600.0)[:, None] % levels
    y = codes[:, 0].astype(int) % 2
    model = fitted(codes, y, [levels], rounds=1, depth=1, linear_share=0.0)
    assert (model.predict_proba(codes).argmax(axis=1) == y).all()


def test_a_row_s_own_target_does_not_enter_its_level_s_mean():
    rng = np.random.default_rng(0)
    codes, y = rng.integers(200, size=(600, 1)).astype(float), rng.normal(size=600)
    inputs, training, _ = TreeInputs.fit(codes, np.array([200]), Squared(y), np.ones(len(y)))
    assert abs(np.corrcoef(inputs.transform(codes)[0][0], y)[0, 1]) > 0.5
    assert abs(np.corrcoef(training[0], y)[0, 1]) < 0.1


def test_a_skewed_amount_gets_its_mean_and_stays_positive():
    rng = np.random.default_rng(0)
    x = rng.choice([0.0, 1.0], (2000, 1))
    y = 100 * np.exp(2 * x[:, 0] + rng.normal(size=2000))
    model = fitted(x, y)
    means = [y[x[:, 0] == value].mean() for value in (0, 1)]
    assert model.predict(np.array([[0.0], [1.0]])) == pytest.approx(means, rel=0.01)
    assert model.predict(np.array([[-1e6]])) > 0


def test_the_path_grows_only_the_trees_that_are_asked_for():
    X, y = quantities(2)
    model = estimator("gradient_boosting", levels=[0] * 6, **SETTING)
    first = next(model.predict_path(X[:40], y[:40], X[40:], (3, 10**9)))
    assert first == pytest.approx(fitted(X[:40], y[:40], rounds=3).predict_proba(X[40:]))
