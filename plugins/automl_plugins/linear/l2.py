"""Minimises mean loss + (λ/2)‖w‖², with a free intercept, for falling values of λ."""

from collections.abc import Callable, Iterable, Iterator

import numpy as np
from scipy import sparse as sp

from automl_core.plugin import Floats, Matrix
from automl_plugins.linear.losses import Loss
from automl_plugins.linear.newton import Newton, Trend, design_of
from automl_plugins.linear.small import direct_solver

DIRECT_WORK = 4e6  # rows × weights²: up to here a Hessian is cheaper than conjugate gradients


def l2_path(X: Matrix, loss: Loss, lambdas: Iterable[float]) -> Iterator[Floats]:
    """Yield (1 + columns, outputs) weights, intercept first. Each λ starts from the last."""
    rows, columns = X.shape
    outputs = len(loss.intercept)
    direct = not sp.issparse(X) and rows * (min(rows, columns) * outputs) ** 2 <= DIRECT_WORK
    if sp.issparse(X) or (direct and columns <= rows):
        yield from _path(design_of(X), loss, lambdas, direct)
        return
    means = X.mean(axis=0)
    design, rotate_back = _principal_axes(X - means)
    for weights in _path(design, loss, lambdas, direct):
        coef = rotate_back(weights[1:])
        yield np.vstack([weights[0] - means @ coef, coef])


def _path(design: Matrix, loss: Loss, lambdas: Iterable[float], direct: bool) -> Iterator[Floats]:
    minimise = (
        direct_solver(design, loss) if direct else Newton(design, loss, direct=False).minimise
    )
    trend = Trend(design.shape[0] - 1, loss)
    for strength in lambdas:
        weights = minimise(trend.at(strength), 0.0, strength)
        trend.add(strength, weights)
        yield weights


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
        return design_of(
            axes * lengths
        ), lambda weights: X.T @ (axes @ (weights / lengths[:, None]))
    design = np.ones((1 + len(lengths), len(X)))
    np.matmul(axes.T, X.T, out=design[1:])
    return design, lambda weights: axes @ weights
