"""Minimises mean loss + λ(‖w‖₁ + l2_ratio·‖w‖²/2), with a free intercept, for falling λ.

With the signs of the non-zero weights fixed, the objective is smooth, so each round is a Newton
step on those weights and on a few zero ones whose gradient exceeds λ. With many classes the
weights soon grow too many for that, and the path goes on by proximal steps.
"""

from collections.abc import Iterable, Iterator
from itertools import chain

import numpy as np
from scipy import sparse as sp
from scipy.linalg.lapack import dpotrs, dtrtri
from scipy.optimize import nnls

from automl_core.plugin import Floats, Ints, Matrix
from automl_plugins.linear import newton
from automl_plugins.linear.losses import Loss
from automl_plugins.linear.proximal import proximal_path
from automl_plugins.linear.small import LOSSES, small_path

MOST_ACTIVE = 250  # beyond this many weights of several classes, a Hessian costs too much


def l1_path(
    X: Matrix, loss: Loss, lambdas: Iterable[float], l2_ratio: float = 0.0
) -> Iterator[Floats]:
    """Yield (1 + columns, outputs) weights, intercept first. Each λ starts from the last."""
    if isinstance(loss, LOSSES) and not sp.issparse(X):
        yield from small_path(X, loss, lambdas, 1.0, float(l2_ratio))
        return
    design = newton.design_of(X)
    matrix, scores = newton.start(design, loss)
    local = loss.at(scores)
    weights, outputs = matrix.ravel(), matrix.shape[1]
    identity = np.eye(outputs)
    gradient = (design @ local.slope.T).ravel()
    active = np.arange(outputs)
    # On a wide or sparse table few of the weights are active, and a Hessian stays the cheaper.
    many = outputs > 1 and not sp.issparse(design)
    most_active = max(MOST_ACTIVE, weights.size / 10) if many else np.inf
    trend = newton.Trend(weights.copy())
    lambdas = iter(lambdas)
    for strength in lambdas:
        settled = len(active) == outputs
        if not settled:
            guess = trend.at(strength)[active]
            weights[active] = guess * ((guess * weights[active] > 0) | (active < outputs))
            scores = (identity[:, active % outputs] * weights[active]) @ design[active // outputs]
            local = loss.at(scores)
            gradient = (design @ local.slope.T).ravel()
        for _ in range(newton.MAX_STEPS):
            entrants = _entrants(gradient, active, strength)
            if settled and not len(entrants):
                break
            if len(active) > most_active:
                yield from proximal_path(design, loss, chain([strength], lambdas), l2_ratio, matrix)
                return
            free = np.concatenate([active, entrants])
            current, slopes = weights[free], gradient[free]
            signs = np.sign(np.where(current, current, -slopes))
            signs[:outputs] = 0
            ridge = l2_ratio * strength * np.abs(signs)
            slopes += strength * signs + ridge * current
            features, owners = np.divmod(free, outputs)
            columns = design[features]
            factor = newton.cholesky(local.hessian(columns, owners), ridge + 1e-6 * strength)
            step = _step_within_signs(factor, slopes, current, signs)

            promise = -(slopes @ step)
            objective = local.value + strength * (signs @ current)
            change = (identity[:, owners] * step) @ columns
            slope = strength * (signs @ step) + (ridge * current) @ step + 1e-4 * promise
            bend = (ridge * step) @ step / 2
            length, scores, local = newton.line_search(loss, scores, change, local, slope, bend)
            weights[free] = current = current + length * step
            active = free[(current != 0) | (signs == 0)]
            gradient = (design @ local.slope.T).ravel()
            settled = promise < newton.TOLERANCE * objective
            if promise < newton.NEGLIGIBLE:
                break
        trend.add(strength, weights.copy())
        yield matrix.copy()


def _entrants(gradient: Floats, active: Ints, strength: float) -> Ints:
    """Return the zero weights that most violate the optimality condition |gradient| ≤ λ."""
    pull = np.abs(gradient)
    pull[active] = 0
    violators = (pull > strength * (1 + newton.SLACK)).nonzero()[0]
    most = max(newton.FEWEST_ENTRANTS, len(active) // 2)
    if len(violators) > most:
        return violators[np.argsort(-pull[violators], kind="stable")[:most]]
    return violators


def _step_within_signs(factor: Floats, slopes: Floats, weights: Floats, signs: Floats) -> Floats:
    """Return the step to the quadratic's minimum among weights that keep their signs or vanish.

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
