"""Minimises mean loss + lasso·‖w‖₁ + ridge·‖w‖²/2, with a free intercept, by Newton's method.

Weights are (1 + columns, outputs), the intercept's first. A step goes to the minimum of the
penalty plus the loss's quadratic. It comes from the Hessian's factor where few weights are free,
and from the Hessian's products where many are.
"""

import math
from functools import cached_property

import numpy as np
from scipy import sparse as sp
from scipy.linalg.lapack import dpotrs

from automl_core.plugin import Floats, Ints, Matrix
from automl_plugins.linear import quadratic
from automl_plugins.linear.losses import Local, Loss

MAX_STEPS, MAX_HALVINGS = 200, 40
# Newton's method squares the error, so after a step that promised this share of the objective,
# well under a millionth is left.
TOLERANCE = 1e-4
NEGLIGIBLE = 1e-13
FEWEST_ENTRANTS = 10  # an L1 step frees this many zero weights, or half as many as are active
SLACK = 1e-4  # a gradient within this share of λ does not count as exceeding it
MOST_ACTIVE = 250  # beyond this many dense weights of several classes, a factor costs too much
SINGLE_WORK = 5e5  # rows × weights: from here on, single precision saves time


class Newton:
    """The solver of one design and loss. Unless it is `direct`, it takes no L1 penalty."""

    def __init__(self, design: Matrix, loss: Loss, direct: bool = True) -> None:
        self.design, self.transposed, self.loss, self.direct = design, design.T, loss, direct
        self.sparse, self.outputs = sp.issparse(design), len(loss.intercept)
        self.penalised = np.ones((design.shape[0], self.outputs))
        self.penalised[0] = 0

    def minimise(self, weights: Floats, lasso: float, ridge: float) -> Floats:
        """Return the minimum, starting from these weights."""
        self.lasso, self.lassos, self.ridges = lasso, lasso * self.penalised, ridge * self.penalised
        self._last_factor: Floats | None = None
        scores = self._scores(weights)
        local = self.loss.at(scores)
        objective, settled = local.value + self._penalty(weights), False
        for _ in range(MAX_STEPS):
            gradient = self.design @ local.slope.T + self.ridges * weights
            if (step := self._step(local, gradient, weights, settled)) is None:
                break
            moved, promise = weights + step, -np.vdot(gradient, step)
            if lasso:
                promise -= np.vdot(self.lassos, np.abs(moved) - np.abs(weights))
            settled = bool(promise < TOLERANCE * objective + NEGLIGIBLE)
            if settled and not lasso:  # the penalty keeps such a step too short to overshoot
                return moved
            change = self._scores(step)
            for _ in range(MAX_HALVINGS):
                local = self.loss.at(scores + change)
                reached = local.value + self._penalty(moved)
                if reached <= objective - 1e-4 * promise + NEGLIGIBLE:
                    break
                moved, change, promise = (weights + moved) / 2, change / 2, promise / 2
            weights, scores, objective = moved, scores + change, reached
            if promise < NEGLIGIBLE:
                break
        return weights

    def _step(
        self, local: Local, gradient: Floats, weights: Floats, settled: bool
    ) -> Floats | None:
        """Return None if the last step settled the weights, and no zero one would move."""
        if not self.direct:
            return self._conjugate_step(local, gradient)
        if not self.lasso:
            return self._direct_step(local, gradient)
        if self.outputs > 1 and not self.sparse and np.count_nonzero(weights) > MOST_ACTIVE:
            return None if settled else self._proximal_step(local, gradient, weights)
        entrants = self._entrants(gradient, weights)
        if settled and not len(entrants):
            return None
        return self._active_step(local, gradient, weights, entrants)

    def _scores(self, weights: Floats) -> Floats:
        return np.ascontiguousarray((self.transposed @ weights).T)

    def _penalty(self, weights: Floats) -> float:
        return float(np.vdot(self.lassos * np.sign(weights) + self.ridges * weights / 2, weights))

    def _entrants(self, gradient: Floats, weights: Floats) -> Ints:
        """Return the places of the zero weights whose gradients most exceed the L1 penalty."""
        pull = np.where(weights, 0, np.abs(gradient)).ravel()
        pull[: self.outputs] = 0
        places = (pull > self.lasso * (1 + SLACK)).nonzero()[0]
        most = max(FEWEST_ENTRANTS, int(np.count_nonzero(weights)) // 2)
        if len(places) > most:
            return places[np.argsort(-pull[places], kind="stable")[:most]]
        return places

    def _factorise(self, local: Local, free: Ints) -> Floats:
        features, owners = np.divmod(free, self.outputs)
        hessian = local.hessian(self.design[features], owners)
        return quadratic.cholesky(hessian, self.ridges.take(free) + 1e-6 * self.lassos.take(free))

    def _direct_step(self, local: Local, gradient: Floats) -> Floats:
        """The last factor will do for a step that only confirms the solution."""
        slopes = gradient.ravel()
        uphill = None if self._last_factor is None else dpotrs(self._last_factor, slopes)[0]
        if uphill is None or uphill @ slopes > TOLERANCE / 10 * local.value:
            self._last_factor = self._factorise(local, np.arange(len(slopes)))
            uphill = dpotrs(self._last_factor, slopes)[0]
        return -np.reshape(uphill, gradient.shape)

    def _active_step(
        self, local: Local, gradient: Floats, weights: Floats, entrants: Ints
    ) -> Floats:
        """With the signs fixed, the objective is smooth in the active weights and the entrants."""
        signs = np.sign(weights).ravel()
        signs[entrants], signs[: self.outputs] = -np.sign(gradient.take(entrants)), 0
        free = np.concatenate([np.arange(self.outputs), signs.nonzero()[0]])
        signs = signs[free]
        slopes, step = gradient.take(free) + self.lasso * signs, np.zeros(weights.shape)
        factor = self._factorise(local, free)
        step.put(free, quadratic.within_signs(factor, slopes, weights.take(free), signs))
        return step

    def _proximal_step(self, local: Local, gradient: Floats, weights: Floats) -> Floats:
        diagonal = self._squares @ local.diagonal().T + self.ridges + 1e-3 * self.lasso
        return quadratic.proximal(self._hessian(local), diagonal, gradient, weights, self.lassos)

    def _conjugate_step(self, local: Local, gradient: Floats) -> Floats:
        diagonal = np.outer(self._sizes, local.diagonal().mean(axis=1)) + self.ridges + 1e-14
        little = 0.01 if self.sparse else 0.1  # dense columns are orthogonal, and need fewer steps
        return quadratic.conjugate_gradients(self._hessian(local), diagonal, gradient, little)

    def _hessian(self, local: Local) -> quadratic.Product:
        """Return its product. That only steers a step, so it can be rough."""
        if self.sparse or self.design.size * self.outputs <= SINGLE_WORK:
            return lambda move: self.design @ local.times(self._scores(move)).T + self.ridges * move
        design, local = self._singles, local.single()
        return lambda move: (
            design @ local.times(move.T.astype(np.float32) @ design).T + self.ridges * move
        )

    @cached_property
    def _singles(self) -> Matrix:
        return self.design.astype(np.float32)

    @cached_property
    def _squares(self) -> Matrix:
        return self.design**2

    @cached_property
    def _sizes(self) -> Floats:
        """The columns' sums of squares. Sparse ones count less, which spares their rare terms."""
        if not self.sparse:
            return np.asarray(np.einsum("jn,jn->j", self.design, self.design))
        return np.append(self.design.shape[1], 0.05 * (self.design**2).sum(axis=1)[1:])


class Trend:
    """Extrapolates the last two solutions to the next λ, as they are nearly straight in log λ."""

    def __init__(self, columns: int, loss: Loss) -> None:
        start = np.zeros((1 + columns, len(loss.intercept)))
        start[0] = loss.intercept
        self._last = [(math.inf, start)] * 2  # (log λ, solution)

    def add(self, strength: float, solution: Floats) -> None:
        self._last = [self._last[1], (math.log(strength), solution)]

    def at(self, strength: float) -> Floats:
        """Return new weights. Those that were zero stay so."""
        (before, older), (now, newer) = self._last
        reach = (math.log(strength) - now) / (now - before) if now < before else 0
        return np.where(newer, newer + min(reach, 2) * (newer - older), 0.0)


def design_of(X: Matrix) -> Matrix:
    """Return the (1 + columns, rows) design: ones for the intercept, then X transposed."""
    if sp.issparse(X):
        return sp.vstack([sp.csr_array(np.ones((1, X.shape[0]))), X.T], format="csr")
    design = np.ones((X.shape[1] + 1, len(X)))
    design[1:] = X.T
    return design
