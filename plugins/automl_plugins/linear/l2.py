"""Minimises mean loss + (λ/2)‖w‖², with a free intercept, for falling values of λ."""

from collections.abc import Callable, Iterable, Iterator

import numpy as np
from scipy import sparse as sp
from scipy.linalg.lapack import dpotrs

from automl_core.plugin import Floats, Matrix
from automl_plugins.linear import newton
from automl_plugins.linear.losses import Local, Loss

DIRECT_WORK = 4e6  # rows × weights²: up to here a Hessian is cheaper than conjugate gradients
MAX_CG_STEPS = 200


def l2_path(X: Matrix, loss: Loss, lambdas: Iterable[float]) -> Iterator[Floats]:
    """Yields (1 + columns, outputs) weights, intercept first. Each λ starts from the last."""
    rows, columns = X.shape
    outputs = len(loss.intercept)
    direct = not sp.issparse(X) and rows * (min(rows, columns) * outputs) ** 2 <= DIRECT_WORK
    if sp.issparse(X) or (direct and columns <= rows):
        yield from _newton_path(newton.design_of(X), loss, lambdas, direct)
        return
    means = X.mean(axis=0)
    rotated, rotate_back = _principal_axes(X - means)
    for weights in _newton_path(newton.design_of(rotated), loss, lambdas, direct):
        coef = rotate_back(weights[1:])
        yield np.vstack([weights[0] - means @ coef, coef])


def _principal_axes(X: Floats) -> tuple[Floats, Callable[[Floats], Floats]]:
    """The penalty ignores rotation. This one leaves at most as many columns as there are rows,
    and makes them orthogonal, so that the Hessian's diagonal is a good preconditioner.
    """
    wide = X.shape[1] > len(X)
    spectrum, axes = np.linalg.eigh(X @ X.T if wide else X.T @ X)
    real = spectrum > 1e-14 * spectrum[-1]
    axes, lengths = axes[:, real], np.sqrt(spectrum[real])
    if wide:
        return axes * lengths, lambda weights: X.T @ (axes @ (weights / lengths[:, None]))
    return X @ axes, lambda weights: axes @ weights


def _newton_path(
    design: Matrix, loss: Loss, lambdas: Iterable[float], direct: bool
) -> Iterator[Floats]:
    weights, scores, local = newton.start(design, loss)
    solve = _by_cholesky(design, weights.shape[1]) if direct else _by_conjugate_gradients(design)
    transposed = design.T
    for strength in lambdas:
        ridge = np.full(weights.shape, strength)
        ridge[0] = 0
        for _ in range(newton.MAX_STEPS):
            shrinkage = ridge * weights
            gradient = design @ local.slope.T + shrinkage
            step = solve(local, ridge, gradient)
            promise = -np.vdot(gradient, step)
            objective = local.value + np.vdot(shrinkage, weights) / 2
            slope = np.vdot(shrinkage, step) + 1e-4 * promise
            bend = np.vdot(ridge * step, step) / 2
            change = (transposed @ step).T
            length, scores, local = newton.line_search(loss, scores, change, local, slope, bend)
            weights = weights + length * step
            if promise < newton.TOLERANCE * objective + newton.NEGLIGIBLE:
                break
        yield weights


def _by_cholesky(design: Floats, outputs: int) -> Callable[[Local, Floats, Floats], Floats]:
    columns = np.repeat(design, outputs, axis=0)
    owners = np.arange(len(columns)) % outputs

    def solve(local: Local, ridge: Floats, gradient: Floats) -> Floats:
        factor = newton.cholesky(local.hessian(columns, owners), ridge.ravel())
        return np.asarray(-dpotrs(factor, gradient.ravel())[0].reshape(gradient.shape))

    return solve


def _by_conjugate_gradients(design: Matrix) -> Callable[[Local, Floats, Floats], Floats]:
    squares, transposed = design**2, design.T
    # Sparse columns are not orthogonal, and the diagonal alone would overrate their rare terms.
    trust = 0.05 if sp.issparse(design) else 1.0

    def solve(local: Local, ridge: Floats, gradient: Floats) -> Floats:
        diagonal = squares @ local.diagonal().T
        diagonal[1:] *= trust
        scale = 1 / (diagonal + ridge + 1e-14)
        step, residual = np.zeros_like(gradient), -gradient
        direction = scale * residual
        size = np.vdot(residual, direction)
        gained = 0.0
        for count in range(1, MAX_CG_STEPS):
            if size < newton.NEGLIGIBLE**2:
                break
            moved = local.times(np.ascontiguousarray((transposed @ direction).T))
            product = design @ moved.T + ridge * direction
            length = size / np.vdot(direction, product)
            step += length * direction
            residual -= length * product
            gained += length * size
            # Nash's rule: stop when a step adds little to what the others gained.
            if count * length * size < 0.02 * gained:
                break
            scaled = scale * residual
            size, previous = np.vdot(residual, scaled), size
            direction = scaled + (size / previous) * direction
        return step

    return solve
