"""The objectives of `l1` and `l2` in one compiled loop, for losses with one score a row.

On a few hundred weights, NumPy's cost for each call is most of what those solvers spend.
"""

from collections.abc import Iterable, Iterator

import numpy as np

from automl_core.plugin import Floats
from automl_plugins.compiling import compiled
from automl_plugins.linear import newton
from automl_plugins.linear.losses import Binomial, Poisson, Squared
from automl_plugins.linear.newton import FEWEST_ENTRANTS, MAX_STEPS, NEGLIGIBLE, SLACK, TOLERANCE

LOSSES = (Binomial, Poisson, Squared)  # the loop knows each by its place here
POOL = 200  # zero weights of a wide table that are solved for at once: those pulled hardest


def small_path(
    X: Floats, loss: Binomial | Poisson | Squared, lambdas: Iterable[float], l1: float, l2: float
) -> Iterator[Floats]:
    """Yield the (1 + columns, 1) weights that minimise mean loss + λ(l1·‖w‖₁ + l2·‖w‖²/2)."""
    rows, columns = X.shape
    problem = LOSSES.index(type(loss)), np.array(loss.y, dtype=float), loss.shares
    factors = np.append(0.0, np.ones(columns))  # of the penalty, for each weight
    weights, slope = np.zeros(1 + columns), np.empty(rows)
    weights[0] = loss.intercept[0]
    trend = newton.Trend(weights)
    if whole := not l1 or columns <= POOL:
        design = newton.design_of(X)
    else:
        pull = np.abs((loss.y - loss.y @ loss.shares) * loss.shares @ X)
    for strength in lambdas:
        weights, penalties = trend.at(strength) * (weights != 0), (l1 * strength, l2 * strength)
        if whole:
            _minimise(design, *problem, factors, *penalties, weights, slope)
        while not whole:
            pull[weights[1:] != 0] = np.inf
            size = min(np.count_nonzero(weights) + POOL, columns)
            pool = np.sort(np.argpartition(pull, -size)[-size:])
            free, design = np.append(0, 1 + pool), newton.design_of(X[:, pool])
            solved = weights[free]
            _minimise(design, *problem, factors[free], *penalties, solved, slope)
            weights[free], pull = solved, np.abs(slope @ X)
            if not (np.delete(pull, pool) > penalties[0] * (1 + SLACK)).any():
                break
        trend.add(strength, weights)
        yield weights[:, None]


@compiled
def _minimise(
    design: Floats,
    kind: int,
    y: Floats,
    shares: Floats,
    factors: Floats,
    l1: float,
    l2: float,
    weights: Floats,
    slope: Floats,
) -> None:
    """Minimise Σ share × loss + Σ factor × (l1·|w| + l2·w²/2), from the weights given and in place.

    `design` is (weights, rows). With an L1 penalty, `slope` is left holding each row's derivative.
    """
    count, rows = design.shape
    scores, roots = np.empty(rows), np.empty(rows)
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
                objective += factors[j] * (l1 * abs(weight) + l2 * weight**2 / 2)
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
            total = factors[j] * l2 * weights[j]
            for i in range(rows):
                total += design[j, i] * slope[i]
            gradient[j], signs[j], step[j] = total, np.sign(weights[j]) * (factors[j] * l1 > 0), 0
            if weights[j] or not factors[j] * l1:
                free[size], size = j, size + 1
        for _ in range(max(FEWEST_ENTRANTS, size // 2)):
            entrant, hardest = -1, SLACK * l1
            for j in range(count):
                excess = abs(gradient[j]) - factors[j] * l1
                if excess > hardest and factors[j] * l1 and not signs[j]:
                    entrant, hardest = j, excess
            if entrant < 0:
                break
            signs[entrant], settled = -np.sign(gradient[entrant]), settled and promise < NEGLIGIBLE
            free[size], size = entrant, size + 1
        if settled:
            return

        rooted, slopes, moving = np.empty((size, rows)), np.empty(size), np.empty(size)
        for a in range(size):
            j = free[a]
            slopes[a], moving[a] = gradient[j] + factors[j] * l1 * signs[j], 1
            for i in range(rows):
                rooted[a, i] = design[j, i] * roots[i]
        hessian = np.dot(rooted, rooted.T)
        for a in range(size):  # a trace of damping settles the flat direction of copied columns
            hessian[a, a] += factors[free[a]] * (l2 + 1e-6 * l1) + 1e-11 * hessian[a, a] + 1e-14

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
            return
