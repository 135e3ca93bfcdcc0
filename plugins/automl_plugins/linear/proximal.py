"""Minimises the objective of `l1` with no Hessian matrix, for when thousands of weights are active.

Each Newton step minimises the penalty plus a quadratic model of the loss, by accelerated proximal
gradients (FISTA), which need only the Hessian's products.
"""

from collections.abc import Callable, Iterable, Iterator

import numpy as np

from automl_core.plugin import Floats
from automl_plugins.linear import newton
from automl_plugins.linear.losses import Loss

MAX_ITERATIONS = 300
REDUCTION = 1e-3  # a step is done when an iteration moves this share of the first, in squares


def proximal_path(
    design: Floats, loss: Loss, lambdas: Iterable[float], l2_ratio: float, weights: Floats
) -> Iterator[Floats]:
    """Yield (1 + columns, outputs) weights, starting from those given."""
    hessian_at = newton.hessian_products(design, weights.shape[1])
    squares = design**2
    scores = weights.T @ design
    local = loss.at(scores)
    for strength in lambdas:
        penalty = np.full((len(design), 1), strength)
        penalty[0] = 0
        ridge = l2_ratio * penalty
        for _ in range(newton.MAX_STEPS):
            gradient = design @ local.slope.T + ridge * weights
            diagonal = squares @ local.diagonal().T + ridge + 1e-3 * strength
            step = (
                _minimum(hessian_at(local), diagonal, gradient, weights, penalty, ridge) - weights
            )
            size = (penalty * np.abs(weights)).sum()
            growth = (penalty * np.abs(weights + step)).sum() - size
            promise = -np.vdot(gradient, step) - growth
            slope = growth + np.vdot(ridge * weights, step) + 1e-4 * promise
            bend, change = np.vdot(ridge * step, step) / 2, step.T @ design
            length, scores, local = newton.line_search(loss, scores, change, local, slope, bend)
            weights = weights + length * step
            if promise < newton.TOLERANCE * (local.value + size):
                break
        yield weights


def _minimum(
    hessian: Callable[[Floats], Floats],
    diagonal: Floats,
    gradient: Floats,
    weights: Floats,
    penalty: Floats,
    ridge: Floats,
) -> Floats:
    """Return the minimum of the penalty plus the quadratic that has this gradient at `weights`."""
    point, slope = ahead, slope_ahead = weights, gradient
    bound, first, streak = 1.5 * diagonal, 0.0, 0
    for _ in range(MAX_ITERATIONS):
        target = ahead - slope_ahead / bound
        new = np.sign(target) * np.maximum(np.abs(target) - penalty / bound, 0)
        move = new - ahead
        bend, size = hessian(move) + ridge * move, np.vdot(move, bound * move)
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
    return point
