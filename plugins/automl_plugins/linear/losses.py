"""Mean losses of a linear model's (outputs, rows) scores, with their first two derivatives.

Each takes the rows' weights, which have a mean of 1, or None.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from scipy import sparse as sp
from scipy.special import expit, xlogy

from automl_core.plugin import Floats, Ints, Matrix, Targets


@dataclass(slots=True)
class Local:
    """A loss at one point. In each row, its Hessian is diag(curvature) − coupling·couplingᵀ."""

    value: float
    slope: Floats  # (outputs, rows)
    curvature: Floats  # (outputs, rows)
    coupling: Floats | None = None  # (outputs, rows)

    def hessian(self, columns: Matrix, outputs: Ints) -> Floats:
        """Return the Hessian of the weights that join (weights, rows) `columns` to `outputs`."""
        if self.coupling is None:
            return _gram(columns * np.sqrt(self.curvature))
        hessian = -_gram(columns * self.coupling[outputs])
        rooted = columns * np.sqrt(self.curvature)[outputs]
        rooted = rooted.tocsr() if sp.issparse(rooted) else rooted
        for output in range(len(self.slope)):
            among = (outputs == output).nonzero()[0]
            hessian[among[:, None], among] += _gram(rooted[among])
        return hessian

    def times(self, change: Floats) -> Floats:
        """Return how the slope moves with an (outputs, rows) change in the scores."""
        moved = self.curvature * change
        if self.coupling is not None:
            moved -= self.coupling * np.einsum("kn,kn->n", self.coupling, change)
        return moved

    def by_row(self, design: Floats) -> tuple[Floats, Floats]:
        """Return each row's part of the gradient, and the root of its part of the Hessian.

        They are (rows, weights) and (rows, outputs, weights), for a (columns, rows) design.
        """
        outputs, rows = self.slope.shape
        roots = np.eye(outputs)[:, :, None]
        if self.coupling is not None:
            roots = roots - self.curvature / self.curvature.sum(axis=0)
        roots = np.einsum("jn,kn,kon->nkjo", design, np.sqrt(self.curvature), roots)
        gradients = np.einsum("jn,on->njo", design, self.slope)
        return gradients.reshape(rows, -1), roots.reshape(rows, outputs, -1)

    def single(self) -> Local:
        """Return a copy in single precision, for `times`.

        The factor keeps the Hessian positive despite rounding, and the floors keep clear of
        subnormal numbers, which are slow.
        """
        curvature: Any = (self.curvature * (1 + 3e-7) + 1e-20).astype(np.float32)
        coupling: Any = (
            None if self.coupling is None else (self.coupling + 1e-14).astype(np.float32)
        )
        return Local(self.value, self.slope, curvature, coupling)

    def diagonal(self) -> Floats:
        return self.curvature if self.coupling is None else self.curvature - self.coupling**2


class Loss(Protocol):
    intercept: Floats  # (outputs,) the best scores without features

    def at(self, scores: Floats) -> Local: ...


class Binomial:
    def __init__(self, y: Targets, weights: Floats | None = None) -> None:
        self.y, self.shares = y, shares_of(y, weights)
        self._signs = 2.0 * y[None] - 1
        self._pull = -self._signs * self.shares
        self.intercept = np.diff(np.log(np.bincount(y, weights)))

    def at(self, scores: Floats) -> Local:
        hit = expit(self._signs * scores)
        miss = 1 - hit
        value = -np.log(hit[0] + 1e-300) @ self.shares
        return Local(value, self._pull * miss, hit * miss * self.shares)


class Multinomial:
    def __init__(self, y: Targets, weights: Floats | None = None) -> None:
        self.shares = shares_of(y, weights)
        self._roots = np.sqrt(self.shares)
        self._members = (y == np.arange(y.max() + 1)[:, None]) * self.shares
        self.intercept = np.log(self._members.sum(axis=1))

    def at(self, scores: Floats) -> Local:
        shifted = scores - scores.max(axis=0)
        chances = np.exp(shifted)
        totals = chances.sum(axis=0)
        chances /= totals
        value = np.log(totals) @ self.shares - np.vdot(shifted, self._members)
        expected = chances * self.shares
        return Local(value, expected - self._members, expected, chances * self._roots)


class Squared:
    """Half the mean squared error."""

    def __init__(self, y: Targets, weights: Floats | None = None) -> None:
        self.y, self.shares = y, shares_of(y, weights)
        self.intercept = y[None] @ self.shares

    def at(self, scores: Floats) -> Local:
        residuals = scores - self.y
        slope = residuals * self.shares
        return Local(float(np.vdot(residuals, slope)) / 2, slope, self.shares[None])


class Poisson:
    """Half the mean Poisson deviance of a target that is not negative. A score is a log mean."""

    def __init__(self, y: Targets, weights: Floats | None = None) -> None:
        self.y, self.shares = y, shares_of(y, weights)
        self._observed = y[None] * self.shares
        self._floor = float((y - xlogy(y, y)) @ self.shares)
        self.intercept = np.log(y[None] @ self.shares)

    def at(self, scores: Floats) -> Local:
        # A line search may try a step that is far too long.
        expected = np.exp(np.minimum(scores, 100)) * self.shares
        value = expected.sum() - np.vdot(self._observed, scores) - self._floor
        return Local(value, expected - self._observed, expected)


def class_loss(y: Targets, weights: Floats | None = None) -> Loss:
    return Binomial(y, weights) if y.max() == 1 else Multinomial(y, weights)


def shares_of(y: Targets, weights: Floats | None) -> Floats:
    """Return each row's share of the mean."""
    return np.full(len(y), 1 / len(y)) if weights is None else weights / len(y)


def _gram(rows: Matrix) -> Floats:
    product = rows @ rows.T
    return product if isinstance(product, np.ndarray) else np.asarray(product.toarray())
