"""Grows one symmetric tree on binned columns, as a Newton step on any loss.

With G and H the sums of slopes and curvatures in a leaf, the leaf's value is −G / (H + penalty),
and each level takes the one split that maximises the sum of G² / (H + penalty) over its leaves.
"""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from automl_core.plugin import Floats, Ints

SAMPLED_SHARE = 0.4  # of the rows choose a tree's splits, within the next two limits
FEWEST_SAMPLED = 300
MOST_SAMPLED = 30_000
MOST_COLUMNS = 24  # tried at one level
MOST_OUTPUTS = 3  # with more classes, splits are chosen on this many random mixtures of them


@dataclass(frozen=True, eq=False)
class Binned:
    codes: NDArray[np.uint8]  # (columns, rows) how many of its column's edges a value exceeds
    edges: Floats  # (columns, bins) quantiles; the last exceeds every value

    @classmethod
    def of(cls, inputs: Floats, rows: int) -> "Binned":
        """Bins (columns, rows) inputs, of which the first `rows` are for training."""
        bins = int(np.clip(np.sqrt(rows), 32, 256))
        edges = np.full((len(inputs), bins), np.finfo(float).max)
        codes = np.empty(inputs.shape, dtype=np.uint8)
        for values, own, coded in zip(inputs, edges, codes, strict=True):
            ordered = np.sort(values[:rows])
            cuts = ordered[:-1][ordered[:-1] < ordered[1:]]
            if len(cuts) >= bins:
                quantiles = ordered[np.arange(bins - 1) * rows // (bins - 1)]
                cuts = np.unique(np.minimum(quantiles, cuts[-1]))
            own[: len(cuts)] = cuts / 2 + ordered[np.searchsorted(ordered, cuts, "right")] / 2
            coded[:] = np.searchsorted(own, values)
        return cls(codes, edges)


def choose_splits(
    binned: Binned,
    slopes: Floats,
    curvatures: Floats,
    penalty: float,
    depth: int,
    column_share: float,
    rng: Generator,
) -> tuple[Ints, Ints, Ints]:
    """Each level's column and bin, and each row's leaf. Derivatives are (outputs, rows)."""
    rows, derivatives = _sample(slopes, curvatures, rng)
    available, bins = binned.edges.shape
    tried = min(max(round(available * column_share), 2), available, MOST_COLUMNS)
    candidates = rng.random((depth, available)).argsort(axis=1)[:, :tried]
    sampled, derivatives = binned.codes.take(rows, axis=1), np.tile(derivatives, tried)
    offsets = bins * np.arange(tried)[:, None]
    columns, cuts = np.empty((2, depth), dtype=np.intp)
    leaves = np.zeros(binned.codes.shape[1], dtype=np.uint16)
    for level, among in enumerate(candidates):
        cells = sampled.take(among, axis=0).astype(np.intp)
        cells += offsets
        cells += leaves.take(rows) * np.intp(tried * bins)
        histograms = np.zeros((len(derivatives), 2**level * tried * bins), dtype=complex)
        for histogram, own in zip(histograms, derivatives, strict=True):
            np.add.at(histogram, cells.ravel(), own)
        left = histograms.reshape(-1, tried, bins).cumsum(axis=2)
        right = left[:, :, -1:] - left
        gains = left.real**2 / (left.imag + penalty) + right.real**2 / (right.imag + penalty)
        best, cut = divmod(int(gains.sum(axis=0).argmax()), bins)
        columns[level], cuts[level] = among[best], cut
        leaves += leaves
        leaves += binned.codes[among[best]] > cut
    return columns, cuts, leaves.astype(np.intp)


def newton_steps(
    leaves: Ints, count: int, slopes: Floats, curvatures: Floats, penalty: float
) -> Floats:
    """(outputs, count) values for the leaves, from the leaf of each training row."""
    cells = (leaves + count * np.arange(len(slopes))[:, None]).ravel()
    G, H = (np.bincount(cells, each.ravel(), count * len(slopes)) for each in (slopes, curvatures))
    return np.asarray(-G / (H + penalty)).reshape(-1, count)


def _sample(
    slopes: Floats, curvatures: Floats, rng: Generator
) -> tuple[Ints, NDArray[np.complex128]]:
    """Rows drawn with a chance that grows with their slope, and weighted to undo that.

    A slope and its curvature make one complex number, so that one pass sums both.
    """
    wanted = min(max(SAMPLED_SHARE * slopes.shape[1], FEWEST_SAMPLED), MOST_SAMPLED)
    sizes = np.sqrt(np.einsum("kn,kn->n", slopes, slopes))
    sizes += 0.3 * sizes.mean() + 1e-100  # rows that are fitted well still shape the curvature
    chances = np.minimum(sizes * (min(wanted, len(sizes)) / sizes.sum()), 1)
    rows = np.flatnonzero(rng.random(len(chances)) < chances)
    slopes, curvatures = slopes.take(rows, axis=1), curvatures.take(rows, axis=1)
    if len(slopes) > MOST_OUTPUTS:
        mixtures = rng.normal(size=(MOST_OUTPUTS, len(slopes)))
        slopes, curvatures = mixtures @ slopes, mixtures**2 @ curvatures
    return rows, (slopes + 1j * curvatures) / chances.take(rows)
