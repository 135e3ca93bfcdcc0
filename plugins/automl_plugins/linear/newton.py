"""What the L1 and L2 solvers share: the design, the starts, the line search and the stop."""

import math
from collections.abc import Callable

import numpy as np
from scipy import sparse as sp
from scipy.linalg.lapack import dpotrf

from automl_core.plugin import Floats, Matrix
from automl_plugins.linear.losses import Local, Loss

MAX_STEPS = 200
# Newton's method squares the error, so after a step that promised this share of the objective,
# well under a millionth is left.
TOLERANCE = 1e-4
NEGLIGIBLE = 1e-13
FEWEST_ENTRANTS = 10  # an L1 step frees this many zero weights, or half as many as are active
SLACK = 1e-4  # a gradient within this share of λ does not count as exceeding it
SINGLE_WORK = 5e5  # rows × weights: from here on, single precision saves time


def design_of(X: Matrix) -> Matrix:
    """Return the (1 + columns, rows) design: ones for the intercept, then X transposed."""
    if sp.issparse(X):
        return sp.vstack([sp.csr_array(np.ones((1, X.shape[0]))), X.T], format="csr")
    design = np.ones((X.shape[1] + 1, len(X)))
    design[1:] = X.T
    return design


def start(design: Matrix, loss: Loss) -> tuple[Floats, Floats]:
    """Return the (1 + columns, outputs) weights and (outputs, rows) scores with no features."""
    weights = np.zeros((design.shape[0], len(loss.intercept)))
    weights[0] = loss.intercept
    scores = np.repeat(loss.intercept[:, None], design.shape[1], axis=1)
    return weights, scores


class Trend:
    """Extrapolates the last two solutions to the next λ, as they are nearly straight in log λ."""

    def __init__(self, start: Floats) -> None:
        self._last = [(math.inf, start)] * 2  # (log λ, solution)

    def add(self, strength: float, solution: Floats) -> None:
        self._last = [self._last[1], (math.log(strength), solution)]

    def at(self, strength: float) -> Floats:
        (before, older), (now, newer) = self._last
        reach = (math.log(strength) - now) / (now - before) if now < before else 0
        return newer + min(reach, 2) * (newer - older)


def hessian_products(design: Matrix, outputs: int) -> Callable[[Local], Callable[[Floats], Floats]]:
    """Return a function that gives, for the loss at a point, its Hessian's product with a step.

    Products only steer a step, which the exact gradient then corrects, so they can be rough.
    """
    single = not sp.issparse(design) and design.size * outputs > SINGLE_WORK
    design = design.astype(np.float32) if single else design
    transposed = design.T

    def at(local: Local) -> Callable[[Floats], Floats]:
        local = local.single() if single else local

        def product(change: Floats) -> Floats:
            if single:
                return np.asarray(
                    design @ local.times(change.T.astype(np.float32) @ design).T, float
                )
            return np.asarray(design @ local.times(np.ascontiguousarray((transposed @ change).T)).T)

        return product

    return at


def line_search(
    loss: Loss, scores: Floats, change: Floats, here: Local, slope: float, bend: float = 0.0
) -> tuple[float, Floats, Local]:
    """Return the first length t of 1, ½, ¼, … by which the loss falls by slope·t + bend·t².

    That is what the step adds to the penalty, plus a little of what it promised to gain. The
    scores and the loss there follow the length.
    """
    length = 1.0
    while True:
        moved = scores + change
        there = loss.at(moved)
        required = length * (slope + length * bend)
        if there.value + required <= here.value + NEGLIGIBLE or length < 1e-12:
            return length, moved, there
        length, change = length / 2, change / 2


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
