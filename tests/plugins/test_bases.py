"""Models on a basis equal the plain model on features that scikit-learn expands."""

import numpy as np
import pandas as pd
import pytest
from scipy.linalg import cholesky
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics.pairwise import laplacian_kernel, rbf_kernel
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, PolynomialFeatures, StandardScaler

from plugins.builtin import estimator, quantities

ROWS = 50
STRENGTH = 0.003
C = 1 / (ROWS * STRENGTH)
PLAIN = {
    "ridge": Ridge(alpha=ROWS * STRENGTH),
    "l2_logistic": LogisticRegression(C=C, solver="newton-cholesky", tol=1e-10),
}


def assert_same(family, basis, expansion, columns=3, **params):
    X, y = quantities(2 if "logistic" in family else 0, ROWS, columns)
    if y.dtype.kind == "f":
        y = (y - y.mean()) / y.std()
    ours = estimator(f"{family}_{basis}", **params, **{"lambda": STRENGTH}).fit(X, y)
    reference = make_pipeline(*expansion(X), PLAIN[family]).fit(X, y)
    method = "predict_proba" if "logistic" in family else "predict"
    new = (X[1:] + X[:-1]) / 2
    expected = getattr(reference, method)(new)
    assert expected.std() > 0.1
    assert getattr(ours, method)(new) == pytest.approx(expected, abs=2e-3)


@pytest.mark.parametrize("family", PLAIN)
def test_a_polynomial_basis_is_every_monomial_standardised(family):
    steps = [PolynomialFeatures(2, include_bias=False), StandardScaler()]
    assert_same(family, "poly", lambda X: steps, degree=2)


def test_a_polynomial_of_many_columns_keeps_only_their_own_powers():
    powers = FunctionTransformer(lambda X: np.hstack([X, X**2, X**3]))
    assert_same("ridge", "poly", lambda X: [powers, StandardScaler()], columns=40, degree=3)


def test_a_polynomial_does_not_explode_beyond_its_training_range():
    X, y = quantities(0)
    fitted = estimator("ridge_poly", degree=3, **{"lambda": 0.01}).fit(X, y)
    edge = X.max(axis=0, keepdims=True)
    assert fitted.predict(edge + 100) == pytest.approx(fitted.predict(edge))


@pytest.mark.parametrize("family", PLAIN)
def test_a_radial_basis_on_few_rows_is_the_exact_kernel(family):
    def kernel_features(X):
        gamma = 1 / (0.8**2 * X.shape[1])
        whitening = np.linalg.inv(cholesky(rbf_kernel(X, gamma=gamma)))
        return [FunctionTransformer(lambda new: rbf_kernel(new, X, gamma=gamma) @ whitening)]

    assert_same(family, "rbf", kernel_features, width=0.8)


def test_a_few_landmarks_still_find_a_ring_that_no_line_can():
    X = np.random.default_rng(0).normal(size=(600, 2))
    y = (np.hypot(*X.T) > 1.2).astype(int)
    fitted = estimator("l2_logistic_rbf", width=1, landmarks=25, **{"lambda": 1e-4})
    fitted.fit(X[:400], y[:400])
    assert np.mean(fitted.predict_proba(X[400:]).argmax(axis=1) == y[400:]) > 0.95


@pytest.mark.parametrize("family", PLAIN)
def test_a_laplace_basis_is_that_kernel_on_squashed_columns_weighted_by_relevance(family):
    y = quantities(2 if "logistic" in family else 0, ROWS, 3)[1]
    strata = y if "logistic" in family else pd.qcut(y, 4, labels=False)

    def kernel_features(X):
        squashed = make_pipeline(
            FunctionTransformer(lambda X: np.arcsinh(1.5 * X)), StandardScaler()
        )
        Z = pd.DataFrame(squashed.fit_transform(X))
        explained = Z.groupby(strata).transform("mean").var(ddof=0)
        weights = (explained + strata.max() / ROWS).to_numpy() ** 0.25
        gamma = 1 / (1.5 * (Z.abs().mean() @ weights))

        def kernel(new):
            return laplacian_kernel(squashed.transform(new) * weights, Z * weights, gamma=gamma)

        whitening = np.linalg.inv(cholesky(kernel(X)))
        return [FunctionTransformer(lambda new: kernel(new) @ whitening)]

    assert_same(family, "laplace", kernel_features, width=1.5)
