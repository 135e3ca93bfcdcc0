"""Extremely randomised trees (Geurts et al. 2006), which fit every row and average out the noise.

Each node draws one threshold, uniformly within its rows' range, for each of some columns. It takes
the one that most lowers the squared error of the target, or of the classes' indicators.
"""

from dataclasses import replace
from typing import Self

import numpy as np
from scipy import sparse as sp

from automl_core.plugin import Floats, Ints, Matrix, Targets
from automl_plugins.compiling import compiled
from automl_plugins.numerics import Singles, mean_and_sd, or_ones
from automl_plugins.trees.ensemble import Trees
from automl_plugins.trees.wrapped import PRECISION, Forest

MOST_LEAVES = 80_000  # in all the trees, which are then about 3 MB of JSON
DOUBT = 0.004  # of a leaf's probability is spread evenly: so few trees cannot prove a risk is zero
GRAIN = 1e4  # a threshold is rounded to one part in this, where it still parts the rows


class ExtraTrees(Forest):
    FAMILY = "ExtraTrees"

    def fit(self, X: Matrix, y: Targets, sample_weight: Floats | None = None) -> Self:
        if sp.issparse(X):  # our loop visits every cell, and scikit-learn's the stored ones
            super().fit(X, y, sample_weight)
        else:
            self.trees = self._grown(X, y, or_ones(sample_weight, len(y)))
        if sample_weight is not None and np.ptp(sample_weight):
            self._weigh_leaves(X, sample_weight)
        return self

    def _weigh_leaves(self, X: Matrix, weights: Floats) -> None:
        """Let a leaf's vote count by its rows' mean weight, which a leaf of one row would lose."""
        reached, leaves = np.hstack([*self.trees.reached(X.astype(PRECISION))]), self.trees.leaves
        totals = np.bincount(reached.ravel(), np.tile(weights, len(reached)))
        if leaves.shape[1] == 1:
            leaves = np.column_stack([leaves, np.ones(len(leaves))])
        votes = totals / np.bincount(reached.ravel())
        self.trees = replace(self.trees, leaves=leaves * votes[:, None])

    def _grown(self, X: Floats, y: Targets, weights: Floats) -> Trees:
        params, classifying = self.params, self.classifying
        singles = np.array(X, dtype=PRECISION, order="C")
        mean, sd = mean_and_sd(y, weights)
        slots = np.array(y if classifying else np.zeros(len(y)), dtype=np.intp)
        values = np.ones(len(y)) if classifying else (y - mean) / sd
        count, smallest = int(params["n_estimators"]), int(params["min_samples_leaf"])
        tried = max(round(params["max_features"] * X.shape[1]), 1)
        outputs, most_leaves = int(slots.max()) + 1, min(max(MOST_LEAVES // count, 2), len(y))
        problem = singles, slots, values, weights, outputs, tried, smallest, most_leaves
        trees = []
        for seed in np.random.default_rng(params["random_state"]).integers(2**32, size=count):
            columns, thresholds, lefts, means = _grow(*problem, int(seed))
            if classifying:
                leaves = (1 - DOUBT) * means + DOUBT / means.shape[1]
            else:
                leaves = (mean + sd * means).round(5 - int(np.log10(sd)))
            children = np.column_stack([lefts, lefts + 1])
            trees.append(Trees.ordinary(lefts == 0, columns, thresholds, children, leaves))
        return Trees.join(trees)


@compiled
def _grow(
    X: Singles,
    slots: Ints,
    values: Floats,
    weights: Floats,
    outputs: int,
    tried: int,
    smallest: int,
    most_leaves: int,
    seed: int,
) -> tuple[Ints, Floats, Ints, Floats]:
    """Return each node's column, threshold, left child (0 for a leaf) and mean target.

    A row's target is its value in its slot, and zero in the others. The right child follows the
    left. The largest node is split first, so that a limit on the leaves prunes evenly. The inner
    loops run along a row, through all its columns, since those can be vectorised.
    """
    np.random.seed(seed)
    (rows, width), room = X.shape, 2 * most_leaves
    columns, lefts = np.zeros(room, np.intp), np.zeros(room, np.intp)
    thresholds, means = np.zeros(room), np.zeros((room, outputs))
    order, starts = np.zeros(rows, np.intp), np.zeros(room, np.intp)  # a node's rows lie together
    # The nodes that wait are in a linked list for each size, which ends with -1.
    waiting, next_waiting = np.zeros(rows + 1, np.intp), np.zeros(room, np.intp)
    for row in range(rows):
        order[row], waiting[row] = row, -1
    next_waiting[0] = -1
    low, high = np.zeros(width, np.float32), np.zeros(width, np.float32)
    cuts, counts = np.zeros(width, np.float32), np.zeros(width, np.float32)
    masses, sums = np.zeros(width, np.float32), np.zeros((outputs, width), np.float32)
    varying, drawn = np.zeros(width, np.intp), np.zeros(width)
    size, nodes = rows, 1
    while size:
        node = waiting[size]
        if node < 0:
            size -= 1
            continue
        waiting[size], members = next_waiting[node], order[starts[node] : starts[node] + size]
        mass, pure = 0.0, True
        for row in members:
            mass += weights[row]
            means[node, slots[row]] += weights[row] * values[row]
            pure &= slots[row] == slots[members[0]] and values[row] == values[members[0]]
        for output in range(outputs):
            means[node, output] /= mass
        if pure or size < 2 * smallest or nodes + 2 > room:
            continue

        for j in range(width):
            low[j], high[j], counts[j], masses[j] = np.inf, -np.inf, 0, 0
        for output in range(outputs):
            for j in range(width):
                sums[output, j] = 0
        for row in members:
            for j in range(width):
                low[j], high[j] = min(low[j], X[row, j]), max(high[j], X[row, j])
        choices = 0
        for j in range(width):
            varying[choices] = j
            choices += low[j] < high[j]
        for at in range(min(tried, choices)):
            other = at + int(np.random.random() * (choices - at))
            j = varying[other]
            varying[other], varying[at] = varying[at], j
            cut = low[j] + np.random.random() * (high[j] - low[j])
            rounded = np.rint(cut * GRAIN) / GRAIN
            drawn[j] = rounded if low[j] < rounded < high[j] else cut
            cuts[j] = drawn[j]
        for row in members:
            slot, weight, value = slots[row], np.float32(weights[row]), np.float32(values[row])
            for j in range(width):
                goes_left = np.float32(X[row, j] <= cuts[j])
                counts[j] += goes_left
                masses[j] += goes_left * weight
                sums[slot, j] += goes_left * weight * value
        best = -1.0
        for j in varying[: min(tried, choices)]:
            gain = 0.0
            for output in range(outputs):
                gain += (sums[output, j] - masses[j] * means[node, output]) ** 2
            gain /= masses[j] * (mass - masses[j])
            if smallest <= counts[j] <= size - smallest and gain > best:
                best, columns[node], thresholds[node] = gain, j, drawn[j]
        if best < 0:
            continue

        middle = 0
        for at in range(size):
            row = members[at]
            members[at], members[middle] = members[middle], row
            middle += X[row, columns[node]] <= thresholds[node]
        if 0 < middle < size:
            lefts[node] = nodes
            starts[nodes], starts[nodes + 1] = starts[node], starts[node] + middle
            for child_size in (middle, size - middle):
                next_waiting[nodes], waiting[child_size] = waiting[child_size], nodes
                nodes += 1
    return columns[:nodes], thresholds[:nodes], lefts[:nodes], means[:nodes]
