"""Three ways to a Newton step: each returns the step to the minimum of a quadratic."""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np
from scipy.linalg.lapack import dpotrf, dpotrs, dtrtri
from scipy.optimize import nnls

from automl_core.plugin import Floats

MAX_CONJUGATE, MAX_PROXIMAL = 200, 300  # iterations
REDUCTION = 1e-3  # a proximal step ends when an iteration moves this share of the first, in squares

Product: TypeAlias = Callable[[Floats], Floats]
"""From a move of the weights, its product with the Hessian."""


def cholesky(hessian: Floats, ridge: Floats | float) -> Floats:
    """Return the upper factor of hessian + diag(ridge), in place.

    A trace of damping settles the flat directions that copied columns and the softmax leave.
    """
    diagonal = np.einsum("ii->i", hessian)
    diagonal += ridge + 1e-11 * diagonal + 1e-14
    factor, failed = dpotrf(hessian.T, overwrite_a=True)
    if failed:
        raise np.linalg.LinAlgError("The Hessian is not positive definite.")
    return np.asarray(factor)


def within_signs(factor: Floats, slopes: Floats, weights: Floats, signs: Floats) -> Floats:
    """Return the step among weights that keep their signs or vanish. A sign of 0 leaves one free.

    The forces that hold weights at zero solve a non-negative least-squares problem, its dual.
    """
    target = weights - dpotrs(factor, slopes)[0]
    if (target * signs).min() < 0:
        inverse = dtrtri(factor)[0]
        pushes = inverse.T * signs
        forces = nnls(pushes, -(factor @ target), maxiter=10 * len(signs))[0]
        target += inverse @ (pushes @ forces)
        target[(forces > 0) | (target * signs < 0)] = 0
    return np.asarray(target - weights)


def conjugate_gradients(
    hessian: Product, diagonal: Floats, gradient: Floats, little: float
) -> Floats:
    """Return the step, once an iteration adds little to what the others gained (Nash's rule)."""
    step, residual = np.zeros_like(gradient), -gradient
    direction = residual / diagonal
    size, gained = np.vdot(residual, direction), 0.0
    for count in range(1, MAX_CONJUGATE):
        if size < 1e-26:
            break
        product = hessian(direction)
        length = size / np.vdot(direction, product)
        step += length * direction
        residual -= length * product
        gained += length * size
        if count * length * size < little * gained:
            break
        scaled = residual / diagonal
        size, previous = np.vdot(residual, scaled), size
        direction = scaled + (size / previous) * direction
    return step


def proximal(
    hessian: Product, diagonal: Floats, gradient: Floats, weights: Floats, lassos: Floats
) -> Floats:
    """Return the step under an L1 penalty, by accelerated proximal gradients (FISTA)."""
    point, slope = ahead, slope_ahead = weights, gradient
    bound, first, streak = 1.5 * diagonal, 0.0, 0
    for _ in range(MAX_PROXIMAL):
        target = ahead - slope_ahead / bound
        new = np.sign(target) * np.maximum(np.abs(target) - lassos / bound, 0)
        move = new - ahead
        bend, size = hessian(move), np.vdot(move, bound * move)
        if np.vdot(move, bend) > size:  # the bound on the curvature was too low
            bound = 1.5 * bound
            continue
        streak = 0 if np.vdot(bound * move, new - point) < 0 else streak + 1  # restart if it turned
        momentum, new_slope = streak / (streak + 3), slope_ahead + bend
        ahead = new + momentum * (new - point)
        slope_ahead = new_slope + momentum * (new_slope - slope)
        point, slope, first = new, new_slope, first or float(size)
        if size <= REDUCTION * first:
            break
    return point - weights
