"""Basis functions, which let a linear model bend."""

from itertools import combinations_with_replacement
from math import comb
from typing import Protocol

import numpy as np
from scipy.linalg import cholesky
from scipy.linalg.lapack import dtrtri

from automl_core.plugin import Document, Floats, Ints

MAX_MONOMIALS = 500  # beyond this many, a polynomial keeps each column's own powers alone


class Basis(Protocol):
    def fit(self, X: Floats, strata: Ints) -> None: ...
    def transform(self, X: Floats) -> Floats: ...
    def dump(self) -> Document: ...
    def load(self, document: Document) -> None: ...


class Polynomial:
    """Standardised monomials. Input is held to the training range: high powers explode beyond."""

    def __init__(self, degree: int) -> None:
        self.degree = degree

    def fit(self, X: Floats, strata: Ints) -> None:
        self.bounds = np.stack([X.min(axis=0), X.max(axis=0)])
        self.products = comb(X.shape[1] + self.degree, self.degree) <= MAX_MONOMIALS
        monomials = self._monomials(X)
        sd = monomials.std(axis=0)
        self.moments = np.stack([monomials.mean(axis=0), np.where(sd > 1e-12, sd, 1)])

    def transform(self, X: Floats) -> Floats:
        monomials = self._monomials(np.clip(X, *self.bounds))
        return np.asarray((monomials - self.moments[0]) / self.moments[1])

    def dump(self) -> Document:
        bounds, moments = self.bounds.tolist(), self.moments.tolist()
        return {"bounds": bounds, "products": self.products, "moments": moments}

    def load(self, document: Document) -> None:
        self.bounds, self.moments = np.array(document["bounds"]), np.array(document["moments"])
        self.products = document["products"]

    def _monomials(self, X: Floats) -> Floats:
        powers = range(1, self.degree + 1)
        if not self.products:
            return np.hstack([X**power for power in powers])
        factors = [list(combinations_with_replacement(range(X.shape[1]), d)) for d in powers]
        return np.hstack([X[:, np.array(columns)].prod(axis=2) for columns in factors])


class Radial:
    """Features whose inner products are exp(−‖x − z‖² / (width² × total variance)).

    They are exact on the landmarks, which are training rows (Nyström's method). With few rows
    all are landmarks, and an L2 penalty gives the kernel machine itself.
    """

    def __init__(self, width: float, landmarks: int) -> None:
        self.width, self.most = width, landmarks

    def fit(self, X: Floats, strata: Ints) -> None:
        self.landmarks = X
        if len(X) > self.most:
            # A rare class gets more than its share, or its boundary would have no support.
            odds = np.bincount(strata)[strata] ** -0.5
            rng = np.random.default_rng(0)
            self.landmarks = X[rng.choice(len(X), self.most, replace=False, p=odds / odds.sum())]
        self.gamma = 1 / (self.width**2 * (float(X.var(axis=0).sum()) or 1))
        self._factorise()

    def transform(self, X: Floats) -> Floats:
        return self._kernel(X) @ self._whitening

    def dump(self) -> Document:
        return {"landmarks": self.landmarks.tolist(), "gamma": self.gamma}

    def load(self, document: Document) -> None:
        self.landmarks, self.gamma = np.array(document["landmarks"]), document["gamma"]
        self._factorise()

    def _factorise(self) -> None:
        jittered = self._kernel(self.landmarks) + 1e-8 * np.eye(len(self.landmarks))
        self._whitening: Floats = dtrtri(cholesky(jittered, check_finite=False))[0]

    def _kernel(self, X: Floats) -> Floats:
        exponent = X @ self.landmarks.T
        exponent -= np.einsum("ij,ij->i", X, X)[:, None] / 2
        exponent -= np.einsum("ij,ij->i", self.landmarks, self.landmarks) / 2
        exponent *= 2 * self.gamma
        # The floor keeps clear of subnormal numbers, which slow every product that they enter.
        return np.exp(np.clip(exponent, -50, 0, out=exponent), out=exponent)
