"""Minimises mean loss + (λ/2)‖w‖², with a free intercept, for falling values of λ."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeAlias

import numpy as np
from scipy import sparse as sp
from scipy.linalg.lapack import dpotrs

from automl_core.plugin import Floats, Matrix
from automl_plugins.linear import newton
from automl_plugins.linear.losses import Local, Loss
from automl_plugins.linear.small import LOSSES, small_path

DIRECT_WORK = 4e6  # rows × weights²: up to here a Hessian is cheaper than conjugate gradients
MAX_CG_STEPS = 200

Solve: TypeAlias = Callable[[Local, Floats, Floats], tuple[Floats, Floats]]
"""From the loss, the ridge and the gradient: Newton's step, and its change to the scores."""


def l2_path(X: Matrix, loss: Loss, lambdas: Iterable[float]) -> Iterator[Floats]:
    """Yield (1 + columns, outputs) weights, intercept first. Each λ starts from the last."""
    rows, columns = X.shape
    outputs = len(loss.intercept)
    direct = not sp.issparse(X) and rows * (min(rows, columns) * outputs) ** 2 <= DIRECT_WORK
    if sp.issparse(X) or (direct and columns <= rows):
        yield from _newton_path(newton.design_of(X), loss, lambdas, direct)
        return
    means = X.mean(axis=0)
    design, rotate_back = _principal_axes(X - means)
    for weights in _newton_path(design, loss, lambdas, direct):
        coef = rotate_back(weights[1:])
        yield np.vstack([weights[0] - means @ coef, coef])


def _principal_axes(X: Floats) -> tuple[Floats, Callable[[Floats], Floats]]:
    """Return the design on X's principal axes, and a function that rotates its weights back.

    The penalty ignores rotation. This design has at most as many columns as rows,
    and orthogonal ones, so that the Hessian's diagonal is a good preconditioner.
    """
    wide = X.shape[1] > len(X)
    spectrum, axes = np.linalg.eigh(X @ X.T if wide else X.T @ X)
    real = spectrum > 1e-14 * spectrum[-1]
    axes, lengths = axes[:, real], np.sqrt(spectrum[real])
    if wide:
        design = newton.design_of(axes * lengths)
        return design, lambda weights: X.T @ (axes @ (weights / lengths[:, None]))
    design = np.ones((1 + len(lengths), len(X)))
    np.matmul(axes.T, X.T, out=design[1:])
    return design, lambda weights: axes @ weights


def _newton_path(
    design: Matrix, loss: Loss, lambdas: Iterable[float], direct: bool
) -> Iterator[Floats]:
    if direct and isinstance(loss, LOSSES):
        yield from small_path(design[1:].T, loss, lambdas, 0.0, 1.0)
        return
    weights, scores = newton.start(design, loss)
    solve = (_by_cholesky if direct else _by_conjugate_gradients)(design, weights.shape[1])
    penalised = np.ones_like(weights)
    penalised[0] = 0
    weight_trend, score_trend = newton.Trend(weights), newton.Trend(scores)
    for strength in lambdas:
        ridge = strength * penalised
        weights, scores = weight_trend.at(strength), score_trend.at(strength)
        local = loss.at(scores)
        for _ in range(newton.MAX_STEPS):
            shrinkage = ridge * weights
            gradient = design @ local.slope.T + shrinkage
            step, change = solve(local, ridge, gradient)
            promise = -np.vdot(gradient, step)
            objective = local.value + np.vdot(shrinkage, weights) / 2
            if promise < newton.TOLERANCE * objective + newton.NEGLIGIBLE:
                # The penalty keeps such a step too short to overshoot.
                weights, scores = weights + step, scores + change
                break
            slope = np.vdot(shrinkage, step) + 1e-4 * promise
            bend = np.vdot(ridge * step, step) / 2
            length, scores, local = newton.line_search(loss, scores, change, local, slope, bend)
            weights = weights + length * step
        weight_trend.add(strength, weights)
        score_trend.add(strength, scores)
        yield weights


def _by_cholesky(design: Floats, outputs: int) -> Solve:
    columns = np.repeat(design, outputs, axis=0)
    owners = np.arange(len(columns)) % outputs
    last: list[Floats] = []  # the ridge and the factor of the step before

    def solve(local: Local, ridge: Floats, gradient: Floats) -> tuple[Floats, Floats]:
        slopes = gradient.ravel()
        # The last factor will do for a step that only confirms the solution.
        uphill = dpotrs(last[1], slopes)[0] if last and last[0] is ridge else None
        if uphill is None or uphill @ slopes > newton.TOLERANCE / 10 * local.value:
            last[:] = ridge, newton.cholesky(local.hessian(columns, owners), ridge.ravel())
            uphill = dpotrs(last[1], slopes)[0]
        step = -uphill.reshape(gradient.shape)
        return step, step.T @ design

    return solve


def _by_conjugate_gradients(design: Matrix, outputs: int) -> Solve:
    transposed, hessian_at = design.T, newton.hessian_products(design, outputs)
    if sp.issparse(design):
        # Sparse columns are not orthogonal, and the diagonal would overrate their rare terms.
        sizes = 0.05 * (design**2).sum(axis=1)
        sizes[0] = design.shape[1]
    else:
        sizes = np.einsum("jn,jn->j", design, design)
    little = 0.01 if sp.issparse(design) else 0.1  # orthogonal columns need fewer steps

    def solve(local: Local, ridge: Floats, gradient: Floats) -> tuple[Floats, Floats]:
        scale = 1 / (np.outer(sizes, local.diagonal().mean(axis=1)) + ridge + 1e-14)
        step, residual, hessian = np.zeros_like(gradient), -gradient, hessian_at(local)
        direction = scale * residual
        size = np.vdot(residual, direction)
        gained = 0.0
        for count in range(1, MAX_CG_STEPS):
            if size < newton.NEGLIGIBLE**2:
                break
            product = hessian(direction) + ridge * direction
            length = size / np.vdot(direction, product)
            step += length * direction
            residual -= length * product
            gained += length * size
            # Nash's rule: stop when a step adds little to what the others gained.
            if count * length * size < little * gained:
                break
            scaled = scale * residual
            size, previous = np.vdot(residual, scaled), size
            direction = scaled + (size / previous) * direction
        return step, np.ascontiguousarray((transposed @ step).T)

    return solve
