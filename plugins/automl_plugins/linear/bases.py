"""Basis functions, which let a linear model bend."""

from collections.abc import Mapping
from itertools import combinations_with_replacement
from math import comb
from typing import Any

import numpy as np
from scipy.linalg import cholesky
from scipy.linalg.lapack import dtrtri
from scipy.spatial.distance import cdist

from automl_core.plugin import Document, Floats, Ints
from automl_plugins.base import Stored
from automl_plugins.numerics import membership

MAX_MONOMIALS = 500  # beyond this many, a polynomial keeps each column's own powers alone


class Basis(Stored):
    def __init__(self, params: Mapping[str, Any]) -> None:
        self.params = params

    def fit(self, X: Floats, strata: Ints) -> None:
        raise NotImplementedError

    def transform(self, X: Floats) -> Floats:
        raise NotImplementedError


class Polynomial(Basis):
    """Standardised monomials. Input is held to the training range: high powers explode beyond."""

    STATE = ("bounds", "products", "moments")

    def fit(self, X: Floats, strata: Ints) -> None:
        self.bounds = np.stack([X.min(axis=0), X.max(axis=0)])
        degree = int(self.params["degree"])
        self.products = comb(X.shape[1] + degree, degree) <= MAX_MONOMIALS
        monomials = self._monomials(X)
        sd = monomials.std(axis=0)
        self.moments = np.stack([monomials.mean(axis=0), np.where(sd > 1e-12, sd, 1)])

    def transform(self, X: Floats) -> Floats:
        monomials = self._monomials(np.clip(X, *self.bounds))
        return np.asarray((monomials - self.moments[0]) / self.moments[1])

    def _monomials(self, X: Floats) -> Floats:
        powers = range(1, max(int(self.params["degree"]), 1) + 1)
        if not self.products:
            return np.hstack([X**power for power in powers])
        factors = [list(combinations_with_replacement(range(X.shape[1]), d)) for d in powers]
        return np.hstack([X[:, np.array(columns)].prod(axis=2) for columns in factors])


class _Kernel(Basis):
    """Features whose inner products are a kernel's values.

    They are exact on the landmarks, which are training rows (Nyström's method). With few rows
    all are landmarks, and an L2 penalty gives the kernel machine itself.
    """

    STATE = ("landmarks", "scales")

    def fit(self, X: Floats, strata: Ints) -> None:
        self.landmarks, most = X, int(self.params["landmarks"])
        if len(X) > most:
            # A rare class gets more than its share, or its boundary would have no support.
            odds = np.bincount(strata)[strata] ** -0.5
            rng = np.random.default_rng(0)
            self.landmarks = X[rng.choice(len(X), most, replace=False, p=odds / odds.sum())]
        self.scales = self._scales(X, strata) / self.params["width"]
        self._factorise()

    def transform(self, X: Floats) -> Floats:
        return self._kernel(X) @ self._whitening

    def load(self, document: Document) -> None:
        super().load(document)
        self._factorise()

    def _factorise(self) -> None:
        jittered = self._kernel(self.landmarks) + 1e-8 * np.eye(len(self.landmarks))
        self._whitening: Floats = dtrtri(cholesky(jittered, check_finite=False))[0]

    def _kernel(self, X: Floats) -> Floats:
        # The ceiling keeps clear of subnormal numbers, which slow every product that they enter.
        return np.exp(-np.clip(self._distances(X), 0, 50))

    def _scales(self, X: Floats, strata: Ints) -> Floats:
        """Return the (columns,) factors that go before the distances, at a width of 1."""
        raise NotImplementedError

    def _distances(self, X: Floats) -> Floats:
        """Return minus the logarithm of the (rows, landmarks) kernel."""
        raise NotImplementedError


class Radial(_Kernel):
    """exp(−‖x − z‖² / (width² × total variance)), for smooth boundaries."""

    def _scales(self, X: Floats, strata: Ints) -> Floats:
        return np.full(X.shape[1], 1 / np.sqrt(X.var(axis=0).sum() or 1))

    def _distances(self, X: Floats) -> Floats:
        rows, landmarks = X * self.scales, self.landmarks * self.scales
        squares: Floats = rows @ (-2 * landmarks.T)
        squares += np.einsum("ij,ij->i", rows, rows)[:, None]
        squares += np.einsum("ij,ij->i", landmarks, landmarks)
        return squares


class Laplace(_Kernel):
    """exp(−Σ scale × |squash(x) − squash(z)|), for skewed columns and effects with thresholds.

    A column counts for more, mildly, the more of its variance lies between the strata. The
    scales make the rows' mean distance from their centre 1 / width.
    """

    def _scales(self, X: Floats, strata: Ints) -> Floats:
        centred = _squash(X)
        centred -= centred.mean(axis=0)
        varies = np.ptp(X, axis=0) > 0
        variance = np.where(varies, (centred**2).mean(axis=0), np.inf)
        members = membership(strata)
        between = ((members @ centred) ** 2 / members.sum(axis=1)[:, None]).sum(axis=0)
        relevance = (between / variance + len(members) - 1) ** 0.25 * varies
        indicator = ((X == 0) | (X == 1)).all(axis=0)  # a rare level would swamp the others
        scales = relevance / np.where(indicator, _squash(np.ones(1)), np.sqrt(variance))
        return np.asarray(scales / (np.abs(centred).mean(axis=0) @ scales or 1))

    def _distances(self, X: Floats) -> Floats:
        rows, landmarks = _squash(X) * self.scales, _squash(self.landmarks) * self.scales
        return np.asarray(cdist(rows, landmarks, "cityblock"))


def _squash(X: Floats) -> Floats:
    """Return X with its tails squashed: nearly linear within ±1, and logarithmic beyond."""
    return np.arcsinh(1.5 * X)
