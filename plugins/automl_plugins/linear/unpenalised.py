"""Maximises the likelihood or, where it has no finite maximum, Firth's penalised one."""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np
from scipy.linalg import cho_solve, solve_triangular

from automl_core.plugin import Floats, Likelihood, Matrix
from automl_plugins.linear import newton, quadratic
from automl_plugins.linear.losses import Local, Loss
from automl_plugins.numerics import dense

TOLERANCE = 1e-10  # of the gain that a step promises
MOVING = 0.05  # a score that moves this far in a step that gains nothing is on its way to infinity
WIDEST = 100.0  # so are scores this far apart, where a loss holds them back
FEWEST_OTHERS = 5  # rows with no known level, from which they get a coefficient
NUDGE = 1e-3  # of the scores, for a second difference

Objective: TypeAlias = Callable[[Floats], tuple[float, Floats, Floats]]
"""From the parameters: the value, the gradient, and the upper Cholesky factor of the Hessian."""


def without_rare_levels(X: Matrix, names: np.ndarray) -> Floats:
    """Return X with a category's 0/1 columns centred in each row, if few rows have no known level.

    Those rows would otherwise get a coefficient of their own, and so would every missing cell of a
    new row. The levels' weights now sum to zero, so such a cell gets their mean, and the weights
    give the same scores on the columns as they were.
    """
    X = np.array(dense(X))
    for name in dict.fromkeys(names):
        marks = X[:, block := names == name]
        if np.isin(marks, (0, 1)).all() and 0 < (~marks.any(axis=1)).sum() < FEWEST_OTHERS:
            X[:, block] = marks - marks.mean(axis=1, keepdims=True)
    return np.asarray(X)


class Maximum:
    """The fit, which is solved on the uncorrelated combinations of the columns.

    So a column that repeats others does no harm. Of several classes, the first has a score of 0.
    """

    def __init__(self, X: Matrix, loss: Loss) -> None:
        self.X, self.loss, outputs = dense(X), loss, len(loss.intercept)
        means = self.X.mean(axis=0)
        _, lengths, axes = np.linalg.svd(self.X - means, full_matrices=False)
        real = lengths > 1e-7 * np.sqrt(len(self.X))
        axes = axes[real].T * np.sqrt(len(self.X)) / lengths[real]
        axes[np.ptp(self.X, axis=0) == 0] = 0
        self.design = newton.design_of((self.X - means) @ axes)
        self.axes = np.block([[1, -means @ axes], [np.zeros((len(axes), 1)), axes]])
        self.free = np.eye(outputs)[:, 1:] if outputs > 1 else np.eye(1)  # (outputs, those fitted)
        self._columns = np.repeat(self.design, self.free.shape[1], axis=0)
        self._owners = np.tile(self.free.argmax(axis=0), len(self.design))

        start = np.zeros(len(self._columns))
        intercept = loss.intercept[1:] - loss.intercept[0] if outputs > 1 else loss.intercept
        start[: len(intercept)] = intercept
        self.solution, step = _minimise(self._plain, start)
        self.deviance = 2 * len(self.X) * loss.at(self._scores(self.solution)).value
        moving = np.abs(self._scores(step)).max() > MOVING
        self.separated = bool(moving or np.ptp(self._scores(self.solution)) > WIDEST)
        if self.separated:
            self.solution, _ = _minimise(self._firth, start)

    @property
    def weights(self) -> Floats:
        return np.asarray(self.axes @ self.solution.reshape(len(self.design), -1) @ self.free.T)

    def likelihood(self, unit: float) -> Likelihood:
        """Return it for weights that are `unit` times these."""
        rows, local = len(self.X), self.loss.at(self._scores(self.solution))
        root = unit * np.kron(self.axes, self.free) @ _inverse(self._factor(local))
        gradients, roots = local.by_row(newton.design_of(self.X))
        return Likelihood(
            deviance=float(self.deviance),
            inverse=root @ root.T / rows,
            gradients=-rows / unit * gradients,
            roots=np.sqrt(rows) / unit * roots,
            parameters=len(self.solution),
            separated=self.separated,
        )

    def _scores(self, parameters: Floats) -> Floats:
        return np.asarray(self.free @ parameters.reshape(len(self.design), -1).T @ self.design)

    def _gradient(self, slope: Floats) -> Floats:
        return np.ravel(self.design @ slope.T @ self.free)

    def _factor(self, local: Local) -> Floats:
        return quadratic.cholesky(local.hessian(self._columns, self._owners), 1e-12)

    def _plain(self, parameters: Floats) -> tuple[float, Floats, Floats]:
        local = self.loss.at(self._scores(parameters))
        return local.value, self._gradient(local.slope), self._factor(local)

    def _firth(self, parameters: Floats) -> tuple[float, Floats, Floats]:
        """Return the loss less half the log determinant of the information, over the rows.

        The determinant's gradient is the sum of the gradient's second derivatives along the
        columns of the inverse's root. Second differences give that for any loss.
        """
        rows, scores = len(self.X), self._scores(parameters)
        local = self.loss.at(scores)
        factor, slope = self._factor(local), local.slope.copy()
        for change in map(self._scores, _inverse(factor).T):
            size = NUDGE / np.abs(change).max()
            up, down = (self.loss.at(scores + sign * size * change).slope for sign in (1, -1))
            slope -= (up + down - 2 * local.slope) / (2 * rows * size**2)
        return local.value - np.log(factor.diagonal()).sum() / rows, self._gradient(slope), factor


def _inverse(factor: Floats) -> Floats:
    return np.asarray(solve_triangular(factor, np.eye(len(factor))))


def _minimise(objective: Objective, point: Floats) -> tuple[Floats, Floats]:
    """Return the minimum by Newton's method, and the last step."""
    value, gradient, factor = objective(point)
    for _ in range(newton.MAX_STEPS):
        step = -cho_solve((factor, False), gradient)
        if (promise := -gradient @ step) < TOLERANCE:
            return point + step, step
        for length in 0.5 ** np.arange(newton.MAX_HALVINGS):
            try:
                found = objective(point + length * step)
            except np.linalg.LinAlgError:  # far too long a step
                continue
            if found[0] <= value - length * promise / 4:
                break
        else:
            break
        point, (value, gradient, factor) = point + length * step, found
    return point, step
