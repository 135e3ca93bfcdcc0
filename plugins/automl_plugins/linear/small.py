"""Newton's method as one compiled loop, for dense columns and losses with one score a row.

On a few hundred weights, NumPy's cost for each call is most of what `newton` spends.
"""

from collections.abc import Callable

import numpy as np
from scipy import sparse as sp

from automl_core.plugin import Floats, Matrix
from automl_plugins.compiling import compiled
from automl_plugins.linear import newton
from automl_plugins.linear.losses import Binomial, Loss, Poisson, Squared
from automl_plugins.linear.newton import FEWEST_ENTRANTS, MAX_STEPS, NEGLIGIBLE, SLACK, TOLERANCE

LOSSES = (Binomial, Poisson, Squared)  # the loop knows each by its place here


def direct_solver(design: Matrix, loss: Loss) -> Callable[[Floats, float, float], Floats]:
    """Return `Newton.minimise` or, where it serves, the loop, which overwrites the weights."""
    if sp.issparse(design) or not isinstance(loss, LOSSES):
        return newton.Newton(design, loss).minimise
    problem = design, LOSSES.index(type(loss)), np.array(loss.y, dtype=float), loss.shares
    return lambda weights, l1, l2: _minimise(*problem, weights[:, 0], float(l1), float(l2))[:, None]


@compiled
def _minimise(
    design: Floats, kind: int, y: Floats, shares: Floats, weights: Floats, l1: float, l2: float
) -> Floats:
    """Minimise Σ share × loss + Σ (l1·|w| + l2·w²/2) in place. Weight 0 has no penalty."""
    count, rows = design.shape
    scores, slope, roots = np.empty(rows), np.empty(rows), np.empty(rows)
    gradient, signs, step = np.empty(count), np.empty(count), np.empty(count)
    free = np.empty(count, np.intp)
    last, promise, settled = np.inf, 0.0, False
    for _ in range(MAX_STEPS):
        objective = 0.0
        for i in range(rows):
            scores[i] = 0
        for j in range(count):
            weight = weights[j]
            if weight:
                objective += l1 * abs(weight) + l2 * weight**2 / 2 if j else 0.0
                for i in range(rows):
                    scores[i] += weight * design[j, i]
        for i in range(rows):
            if kind == 0:
                odds = np.exp(-min(abs(scores[i]), 300.0))
                mean = (1 if scores[i] > 0 else odds) / (1 + odds)
                loss = np.log(1 + odds) + max(scores[i], 0.0) - y[i] * scores[i]
                curvature = odds / (1 + odds) ** 2
            elif kind == 1:
                mean = curvature = np.exp(min(scores[i], 100.0))
                loss = mean - y[i] + y[i] * (np.log(y[i] + 1e-300) - scores[i])
            else:
                mean, loss, curvature = scores[i], (scores[i] - y[i]) ** 2 / 2, 1.0
            objective += shares[i] * loss
            slope[i], roots[i] = shares[i] * (mean - y[i]), np.sqrt(shares[i] * curvature)
        if objective > last - 1e-4 * promise + NEGLIGIBLE:  # the step overshot: take half back
            for j in range(count):
                step[j] /= 2
                weights[j] -= step[j]
            promise, settled = promise / 2, False
            continue

        # The free weights are those that are not zero, and the few zero ones pulled hardest.
        size = 0
        for j in range(count):
            total = l2 * weights[j] if j else 0.0
            for i in range(rows):
                total += design[j, i] * slope[i]
            smooth = j == 0 or l1 == 0
            gradient[j], signs[j], step[j] = total, 0 if smooth else np.sign(weights[j]), 0
            if smooth or weights[j]:
                free[size], size = j, size + 1
        for _ in range(max(FEWEST_ENTRANTS, size // 2) if l1 else 0):
            entrant, hardest = -1, SLACK * l1
            for j in range(1, count):
                excess = abs(gradient[j]) - l1
                if excess > hardest and not signs[j]:
                    entrant, hardest = j, excess
            if entrant < 0:
                break
            signs[entrant], settled = -np.sign(gradient[entrant]), settled and promise < NEGLIGIBLE
            free[size], size = entrant, size + 1
        if settled:
            break

        rooted, slopes, moving = np.empty((size, rows)), np.empty(size), np.empty(size)
        for a in range(size):
            j = free[a]
            slopes[a], moving[a] = gradient[j] + l1 * signs[j], 1
            for i in range(rows):
                rooted[a, i] = design[j, i] * roots[i]
        hessian = np.dot(rooted, rooted.T)
        for a in range(size):  # a trace of damping settles the flat direction of copied columns
            hessian[a, a] += (l2 + 1e-6 * l1 if a else 0.0) + 1e-11 * hessian[a, a] + 1e-14

        # Go towards the quadratic's minimum. A weight that reaches zero is held there, which takes
        # the square of a row of `held` from the Hessian's inverse, and the aim is corrected.
        factor, held = np.linalg.cholesky(hessian), np.empty((size, size))
        move, solved, stopped = np.empty(size), np.empty(size), -1
        for count_held in range(-1, size):
            for a in range(size):  # the inverse times the slopes or, later, a unit vector
                total = slopes[a] if stopped < 0 else 1.0 * (a == stopped)
                for b in range(a):
                    total -= factor[a, b] * solved[b]
                solved[a] = total / factor[a, a]
            for a in range(size - 1, -1, -1):
                solved[a] = total = solved[a] / factor[a, a]
                for b in range(a):
                    solved[b] -= factor[a, b] * total
            for earlier in range(count_held):
                for a in range(size):
                    solved[a] -= held[earlier, a] * held[earlier, stopped]
            if stopped < 0:
                for a in range(size):
                    move[a] = -solved[a]
            else:
                pivot = max(solved[stopped], 1e-300)
                force, root = move[stopped] / pivot, np.sqrt(pivot)
                for a in range(size):
                    move[a], held[count_held, a] = move[a] - force * solved[a], solved[a] / root
            reach, stopped = 1.0, -1
            for a in range(size):
                j = free[a]
                if move[a] * signs[j] < 0 and abs(weights[j] + step[j]) < reach * abs(move[a]):
                    reach, stopped = abs((weights[j] + step[j]) / move[a]), a
            for a in range(size):
                step[free[a]] += reach * move[a] * moving[a]
                move[a] *= 1 - reach
            if stopped < 0:
                break
            j = free[stopped]
            step[j], signs[j], moving[stopped] = -weights[j], 0, 0

        last, promise = objective, 0.0
        for a in range(size):
            promise -= slopes[a] * step[free[a]]
            weights[free[a]] += step[free[a]]
        settled = promise < TOLERANCE * objective + NEGLIGIBLE
        if settled and not l1:  # the penalty keeps such a step too short to overshoot
            break
    return weights
