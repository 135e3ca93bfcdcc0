"""Kernel ridge regression under a metric that it learns (Radhakrishnan et al. 2024).

The kernel is Matérn's (1 + r)·exp(−r), with r the distance between two rows after their tails are
squashed and they are multiplied by a matrix. That matrix comes from the mean outer product of an
earlier fit's gradients, so it stretches the directions in which the prediction changes.

Classes are fitted as indicators. A logistic regression on the leave-one-out scores, which ridge
regression gives without refitting, turns scores into probabilities.
"""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy.linalg import get_lapack_funcs

from automl_core.plugin import Floats, Ints, Targets
from automl_plugins.linear.l2 import l2_path
from automl_plugins.linear.losses import class_loss
from automl_plugins.numerics import or_ones
from automl_plugins.smooth.base import Smooth

MOST_CELLS = 500_000  # of the stored rows, which are then about 3 MB of JSON
METRIC_ROWS = 1000  # the metric is learned on the first rows, in their random order
METRIC_PENALTY = 0.1
POWER = 0.35  # of the outer product. Its square root would let the strongest direction take over
CALIBRATING_ROWS = 1000  # the last rows. Their leave-one-out scores need only the factor's corner
ROUGH = 0.01  # a penalty this large hides the rounding of single precision, which is twice as fast
BLOCK = 128  # rows of the kernel that are worked on at once, so that they stay in the cache


class LearnedKernel(Smooth):
    PATH = "lambda"
    STATE = ("scale", "landmarks", "metric", "weights", "intercepts")

    def _scores(self, X: Floats) -> Floats:
        return np.asarray(self._similarities(X) @ self.weights + self.intercepts)

    def _similarities(self, X: Floats) -> Floats:
        return matern(np.arcsinh(X) @ self.metric, self.landmarks @ self.metric)

    def _learn(
        self, X: Floats, y: Targets, weights: Floats | None, values: Sequence[float], X_new: Floats
    ) -> Iterator[Floats]:
        params = self.params
        strata = y if self.classifying else np.zeros(len(y), dtype=np.intp)
        most = min(int(params["landmarks"]), MOST_CELLS // X.shape[1])
        rows = _shuffled(strata, params["random_state"])[-max(most, strata.max() + 1) :]
        y, self.landmarks = y[rows], np.arcsinh(X[rows]).round(3)
        shares = or_ones(weights, len(X))[rows]
        targets = self._targets(y, shares)
        targets = targets - np.average(targets, axis=0, weights=shares)
        first = self.landmarks[:METRIC_ROWS], targets[:METRIC_ROWS]
        self.metric = learn_metric(*first, params["width"], int(params["updates"])).round(5)
        points = self.landmarks @ self.metric
        similarities = self._similarities(X_new)
        kernel = None
        for penalty in values:
            precision = np.float32 if penalty >= ROUGH * shares.max() else np.float64
            if kernel is None or kernel.dtype != precision:
                kernel = matern(points.astype(precision), points.astype(precision))
            self.weights, factor = _ridge(kernel, targets, penalty / shares)
            self.intercepts = np.zeros(targets.shape[1])
            if self.classifying:
                last = np.s_[-max(CALIBRATING_ROWS, targets.shape[1]) :]
                scores = leave_one_out(targets[last], self.weights[last], factor[last, last])
                sd = scores.std() or 1.0
                loss = class_loss(y[last], shares[last] / shares[last].mean())
                *_, link = l2_path(scores / sd, loss, [0.1, 1 / len(y)])
                self.weights, self.intercepts = self.weights @ link[1:] / sd, link[0]
            del factor  # as large as the kernel, and every inner fold waits here at once
            yield similarities @ self.weights + self.intercepts


def matern(rows: Floats, landmarks: Floats, slopes: bool = False) -> Floats:
    """Return the (rows, landmarks) kernel, or with `slopes` minus its derivative by r, over r."""
    ours, theirs = (rows**2).sum(axis=1), (landmarks**2).sum(axis=1)
    left = np.column_stack([rows, ours, np.ones_like(ours)])
    right = np.column_stack([-2 * landmarks, np.ones_like(theirs), theirs])
    kernel = left @ right.T
    for block in np.split(kernel, range(BLOCK, len(kernel), BLOCK)):
        # The ceiling keeps clear of subnormal numbers, which slow every product that they enter.
        np.sqrt(block.clip(0, 400, out=block), out=block)
        falling = np.exp(-block)
        block[:] = falling if slopes else falling * (1 + block)
    return kernel


def learn_metric(X: Floats, targets: Floats, width: float, updates: int) -> Floats:
    """Return the (columns, columns) matrix under which rows are typically 1 / width apart."""
    X = X - X.mean(axis=0)

    def scaled(metric: Floats) -> Floats:
        return np.asarray(metric / (width * np.sqrt(2 * ((X @ metric) ** 2).sum() / len(X)) or 1))

    metric = scaled(np.eye(X.shape[1]))
    for _ in range(updates):
        points = (X @ metric).astype(np.float32)
        weights, _ = _ridge(matern(points, points), targets, METRIC_PENALTY)
        products = metric @ gradient_products(points, weights.astype(np.float32)) @ metric.T
        # Half is diagonal, since a column's relevance takes fewer rows to learn than a direction.
        spectrum, axes = np.linalg.eigh(products + np.diag(products.diagonal()))
        if spectrum[-1] > 0:
            metric = scaled(axes * np.maximum(spectrum / spectrum[-1], 0) ** POWER)
    return metric


def gradient_products(points: Floats, weights: Floats) -> Floats:
    """Return the sum of g·gᵀ over the points and outputs, with g the gradient of the fit there."""
    slopes, total = matern(points, points, slopes=True), np.zeros((points.shape[1],) * 2)
    for output in weights.T[:, :, None]:
        gradients = slopes @ (output * points) - (slopes @ output) * points
        total += gradients.T @ gradients
    return total


def leave_one_out(targets: Floats, weights: Floats, corner: Floats) -> Floats:
    """Return the last rows' scores by fits without each, from their corner of the upper factor."""
    inverse = np.triu(get_lapack_funcs("trtri", [corner])(corner)[0])
    return np.asarray(targets - weights / np.einsum("ij,ij->i", inverse, inverse)[:, None])


def _ridge(kernel: Floats, targets: Floats, penalty: Floats | float) -> tuple[Floats, Floats]:
    """Return the weights, and the upper Cholesky factor of kernel + diag(penalty)."""
    system = kernel.copy().T
    np.fill_diagonal(system, 1 + penalty)
    factor, weights, failed = get_lapack_funcs("posv", [system])(system, targets, overwrite_a=True)
    if failed:
        raise np.linalg.LinAlgError("The kernel is not positive definite. Raise lambda.")
    return weights.astype(float), factor


def _shuffled(strata: Ints, seed: int | None) -> Ints:
    """Return the rows in a random order whose every tail holds each stratum, in its share."""
    order = np.random.default_rng(seed).permutation(len(strata))
    order = order[np.argsort(strata[order], kind="stable")]
    places = np.concatenate([np.arange(size) / size for size in np.bincount(strata)])
    return order[np.argsort(-places, kind="stable")]
