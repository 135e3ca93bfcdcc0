"""Grows one symmetric tree on binned columns, as a Newton step on any loss.

With G and H the sums of slopes and curvatures in a leaf, the leaf's value is −G / (H + penalty),
and each level takes the one split that maximises the sum of G² / (H + penalty) over its leaves.
"""

from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from automl_core.plugin import Floats, Ints
from automl_plugins.compiling import compiled

FEWEST_BINS, MOST_BINS = 128, 256  # between these, a column has the square root of the rows
SAMPLED_SHARE = 0.6  # of the rows choose a tree's splits, within the next two limits
FEWEST_SAMPLED = 300
MOST_SAMPLED = 30_000
MOST_COLUMNS = 24  # tried at one level
MOST_OUTPUTS = 3  # with more classes, splits are chosen on this many random mixtures of them
LONGEST_STEP = 1.0  # in one round: a Newton step overshoots where the curvature is still small
GRAIN = 1e5  # a leaf is rounded to one part in this, since more digits only swell the stored model

Codes: TypeAlias = NDArray[np.uint8]
RowNumbers: TypeAlias = NDArray[
    np.uint32
]  # an unsigned index needs no check for counting from the end


@dataclass(frozen=True, eq=False)
class Binned:
    codes: Codes  # (columns, rows) how many of its column's edges a value exceeds
    edges: Floats  # (columns, bins) quantiles, padded with a number that exceeds every value
    sizes: Ints  # (columns,) how many bins each column uses

    @classmethod
    def of(cls, inputs: Floats, rows: int) -> "Binned":
        """Bin (columns, rows) inputs, of which the first `rows` are for training."""
        bins = int(np.clip(np.sqrt(rows), FEWEST_BINS, MOST_BINS))
        edges = np.full((len(inputs), bins), np.finfo(float).max)
        codes = np.empty(inputs.shape, dtype=np.uint8)
        for values, cuts, coded in zip(inputs, edges, codes, strict=True):
            ordered = np.sort(values[:rows])
            below = ordered[:-1][ordered[:-1] < ordered[1:]]
            if len(below) >= bins:
                quantiles = ordered[np.arange(bins - 1) * rows // (bins - 1)]
                below = np.unique(np.minimum(quantiles, below[-1]))
            cuts[: len(below)] = below / 2 + ordered[np.searchsorted(ordered, below, "right")] / 2
            coded[:] = np.searchsorted(cuts, values)
        return cls(codes, edges, codes.max(axis=1).astype(np.intp) + 1)


def choose_splits(
    binned: Binned,
    slopes: Floats,
    curvatures: Floats,
    penalty: float,
    depth: int,
    column_share: float,
    bins: int,
    rng: Generator,
) -> tuple[Ints, Ints, Ints]:
    """Return each level's column and bin, and each row's leaf. Derivatives are (outputs, rows).

    A column's bins are merged into about `bins`, from a new random edge for each try. Few of them
    make the thresholds differ from tree to tree, so that the trees add up to a smooth curve.
    """
    outputs, rows = slopes.shape
    wanted = min(max(SAMPLED_SHARE * rows, FEWEST_SAMPLED), MOST_SAMPLED, rows)
    many = outputs > MOST_OUTPUTS
    mixtures = rng.normal(size=(MOST_OUTPUTS, outputs)) if many else np.eye(outputs)
    draws = rng.random((rows,))
    sample, derivatives = _sample(slopes, curvatures, mixtures, float(wanted), draws)
    available = len(binned.codes)
    tried = min(max(round(available * column_share), 2), available, MOST_COLUMNS)
    candidates = rng.random((depth, available)).argsort(axis=1)[:, :tried].copy()
    tries = candidates, bins, rng.random((depth, tried))
    return _best_splits(binned.codes, binned.sizes, *tries, sample, derivatives, penalty)


@compiled
def _sample(
    slopes: Floats, curvatures: Floats, mixtures: Floats, wanted: float, draws: Floats
) -> tuple[RowNumbers, Floats]:
    """Return some rows, and their (mixtures, rows, 2) slopes and curvatures.

    A row is drawn with a chance that grows with its slope, and weighted to undo that.
    """
    outputs, rows = slopes.shape
    chances, mean = np.zeros(rows), 1e-100
    for output in range(outputs):
        for row in range(rows):
            chances[row] += slopes[output, row] ** 2
    for row in range(rows):
        chances[row] = np.sqrt(chances[row])
        mean += chances[row] / rows
    sample, count = np.zeros(rows, np.uint32), 0
    for row in range(rows):
        # The floor lets rows that are fitted well still shape the curvature.
        chances[row] = min((chances[row] / mean + 0.3) * wanted / (1.3 * rows), 1.0)
        sample[count] = row
        count += draws[row] < chances[row]
    derivatives = np.zeros((len(mixtures), count, 2))
    for mixture in range(len(mixtures)):
        for output in range(outputs):
            share = mixtures[mixture, output]
            for at in range(count if share else 0):
                row = sample[at]
                derivatives[mixture, at, 0] += share * slopes[output, row] / chances[row]
                derivatives[mixture, at, 1] += share**2 * curvatures[output, row] / chances[row]
    return sample[:count], derivatives


@compiled
def _best_splits(
    codes: Codes,
    sizes: Ints,
    candidates: Ints,
    most_bins: int,
    offsets: Floats,
    sample: RowNumbers,
    derivatives: Floats,
    penalty: float,
) -> tuple[Ints, Ints, Ints]:
    """Return what `choose_splits` does, given the (levels, tried) columns to choose among."""
    depth, most = len(candidates), MOST_BINS
    columns, cuts = np.zeros(depth, np.intp), np.zeros(depth, np.intp)
    leaves, sampled_leaves = np.zeros(codes.shape[1], np.intp), np.zeros(len(sample), np.uint32)
    sums = np.zeros((1 << (depth - 1), most, 2))  # of each leaf and bin; zeroed as they are read
    G, H, gains = np.zeros(most), np.zeros(most), np.zeros(most)
    for level in range(depth):
        best = -1.0
        for tried, column in enumerate(candidates[level]):
            shift = 0
            while sizes[column] > most_bins << shift:
                shift += 1
            offset = int(offsets[level, tried] * (1 << shift))
            bins, coded = ((sizes[column] - 1 + offset) >> shift) + 1, codes[column]
            for output in range(len(derivatives)):
                for at in range(len(sample)):
                    leaf = sampled_leaves[at]
                    code = np.uint32((coded[sample[at]] + offset) >> shift)
                    sums[leaf, code, 0] += derivatives[output, at, 0]
                    sums[leaf, code, 1] += derivatives[output, at, 1]
                for node in range(1 << level):
                    slope = curvature = 0.0
                    for cut in range(bins):
                        slope += sums[node, cut, 0]
                        curvature += sums[node, cut, 1]
                        G[cut], H[cut] = slope, curvature
                        sums[node, cut, 0] = sums[node, cut, 1] = 0
                    for cut in range(bins):
                        left, right = H[cut] + penalty, curvature - H[cut] + penalty
                        gains[cut] += G[cut] ** 2 / left + (slope - G[cut]) ** 2 / right
            for cut in range(bins):
                if gains[cut] > best:
                    last = min(((cut + 1) << shift) - offset, sizes[column]) - 1
                    best, columns[level], cuts[level] = gains[cut], column, last
                gains[cut] = 0
        coded, chosen = codes[columns[level]], cuts[level]
        for row in range(len(leaves)):
            leaves[row] += leaves[row] + (coded[row] > chosen)
        for at in range(len(sample)):
            sampled_leaves[at] = leaves[sample[at]]
    return columns, cuts, leaves


@compiled
def add_steps(
    scores: Floats,
    leaves: Ints,
    count: int,
    slopes: Floats,
    curvatures: Floats,
    penalty: float,
    rate: float,
) -> Floats:
    """Return the (count, outputs) values of the leaves, and add them to every row's scores.

    The training rows come first, and only they have derivatives.
    """
    steps = np.zeros((count, len(slopes)))
    for output in range(len(slopes)):
        G, H = np.zeros(count), np.zeros(count)
        for row in range(slopes.shape[1]):
            G[leaves[row]] += slopes[output, row]
            H[leaves[row]] += curvatures[output, row]
        for leaf in range(count):
            step = min(max(-rate * G[leaf] / (H[leaf] + penalty), -LONGEST_STEP), LONGEST_STEP)
            steps[leaf, output] = np.rint(step * GRAIN) / GRAIN
        for row in range(len(leaves)):
            scores[output, row] += steps[leaves[row], output]
    return steps
