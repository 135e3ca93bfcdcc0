"""Units that no column names: each row has a few neighbours that are far nearer than the rest."""

import numpy as np

from automl_core.core.arrays import Floats, Ints
from automl_core.core.table import Dataset, Table
from automl_core.hazards.likeness import (
    RowPairs,
    feature_points,
    linked,
    ranks,
    target_likeness,
    target_points,
)

FEWEST_ROWS, FEWEST_COLUMNS = 30, 2
MANY_ROWS = 80  # among fewer, a real signal too has faded by a row's tenth neighbour
LARGEST_UNIT = 15  # rows, for a gap in the distances to show it
NEIGHBOURS = 40
# -log of the chance of a gap, where rows are independent, and the share of rows that must have one
SURPRISES = ((6.0, 0.3), (4.0, 0.6))
SHARED = 2.5  # standard errors, by which rows must share the target with their nearest
NEAR_LINES = 6
ADJACENT_SHARE = 0.6  # of the rows, beyond chance, whose nearest row must stand that near
PLAIN_SIGNAL = 0.45  # one column's correlation with the target, which explains agreeing neighbours
UNRELATED = 0.87  # of the gap between any two rows' targets: such neighbours say next to nothing
LEAD = 0.2  # of that gap, by which the nearest must be closer
_SAMPLE = 300  # rows that decide whether to look at them all
_CHUNK_CELLS = 4_000_000


def find_neighbours(data: Dataset) -> Ints | None:
    """(rows,) a code that each unit's rows share, or None if no units show.

    They show by a gap in each row's distances to the others or, in a file that lists one unit after
    another, by a row's nearest standing beside it.
    """
    points, steps = _points(data.table)
    if len(points) < FEWEST_ROWS or points.shape[1] < FEWEST_COLUMNS:
        return None
    rows = np.arange(len(points))
    sample = np.random.default_rng(0).permutation(rows)[:_SAMPLE]
    nearest, distances = _nearest(points, sample, steps)
    surprise = _surprise(distances).max(axis=1)
    gapped = [bar for bar, share in SURPRISES if (surprise > bar).mean() >= share]
    chance = 2 * NEAR_LINES / len(points)
    beside = (np.abs(nearest[:, 0] - sample) <= NEAR_LINES).mean()
    listed = points.shape[1] > 2 and beside - chance >= ADJACENT_SHARE * (1 - chance)
    if not (gapped or listed):
        return None
    nearest, distances = _nearest(points, rows, steps)
    if target_likeness(target_points(data), linked(len(rows), (rows, nearest[:, 0]))) < SHARED:
        return None
    links = [_runs(nearest)] if listed else []
    if gapped and (gapped[0] == SURPRISES[0][0] or not listed):  # faint gaps join too much
        links.append(_up_to_gaps(nearest, distances, gapped[0]))
    return linked(len(rows), *links)


def only_nearest_agree(data: Dataset) -> bool:
    """Whether a row's nearest share its target, though the next ones do not.

    A real signal fades with distance. This marks units that overlap too much to be told apart.
    """
    points, steps = _points(data.table)
    # In a few coarse columns, rows are equal by chance, and the next are a long step away.
    if len(points) < MANY_ROWS or np.minimum(0.05 / steps, 1).sum() < FEWEST_COLUMNS:
        return False
    target = target_points(data)
    if (np.abs(points.T @ target) / len(points) > PLAIN_SIGNAL * target.std(axis=0)).any():
        return False
    sample = np.random.default_rng(0).permutation(len(points))[: 3 * _SAMPLE]
    nearest = _nearest(points, sample, steps)[0][:, :15]
    gaps = ((target[sample, None] - target[nearest]) ** 2).sum(axis=2) / (2 * target.var(0).sum())
    further, counts = gaps[:, 6:].mean(), np.array([1, 2, 3])
    leads = further - np.cumsum(gaps[:, :3].mean(axis=0)) / counts
    # Two rows are often each other's nearest, which halves the evidence.
    errors = gaps.std(axis=1).mean() * np.sqrt(2 / (counts * len(sample)))
    return bool(further > UNRELATED and (leads > np.maximum(LEAD, 4 * errors)).any())


def _points(table: Table) -> tuple[Floats, Floats]:
    """(rows, columns) standardised, and each column's largest step between two values, squared.

    A column by which the file is sorted is left out, as it makes any lines in a row alike.
    """
    points = np.nan_to_num(feature_points(table)[1], nan=0.5)
    rises = np.diff(points, axis=0)
    points = points[:, (rises > 0).any(axis=0) & (rises < 0).any(axis=0)]
    points = (points - points.mean(axis=0)) / points.std(axis=0)
    steps = [np.diff(np.unique(each)).max() / each.std() for each in map(ranks, points.T)]
    return points, np.square(steps)


def _nearest(points: Floats, rows: Ints, steps: Floats) -> tuple[Ints, Floats]:
    """(rows, neighbours) the nearest other rows, and their squared distances, rising.

    Coarse columns put many rows at exactly one distance, and none just beyond. Noise as large as
    their step closes those gaps.
    """
    rng, lengths = np.random.default_rng(0), (points**2).sum(axis=1)
    count, found = min(NEIGHBOURS, len(points) // 2), []
    for part in np.array_split(rows, -(-len(rows) * len(points) // _CHUNK_CELLS)):
        squares = np.maximum(lengths[part, None] + lengths - 2 * points[part] @ points.T, 0)
        squares += np.median(steps) * (1 + rng.random(squares.shape))
        squares[np.arange(len(part)), part] = np.inf
        near = np.argpartition(squares, count, axis=1)[:, :count]
        near = np.take_along_axis(near, np.take_along_axis(squares, near, 1).argsort(axis=1), 1)
        found.append((near, np.take_along_axis(squares, near, 1)))
    return np.vstack([near for near, _ in found]), np.vstack([squares for _, squares in found])


def _surprise(distances: Floats) -> Floats:
    """(rows, k) of the gap after each row's k-th neighbour.

    Among independent rows, k times that gap in log distance is exponential, with a mean that the
    data's dimension sets (Levina and Bickel 2004). The further neighbours give that mean.
    """
    gaps = np.diff(np.log(distances), axis=1) * np.arange(1, distances.shape[1])
    near = min(LARGEST_UNIT, gaps.shape[1] // 2)
    usual = gaps[:, near:].mean(axis=1, keepdims=True)
    return np.asarray(gaps[:, :near] / np.maximum(usual, usual.mean()))


def _up_to_gaps(nearest: Ints, distances: Floats, bar: float) -> RowPairs:
    """Pairs each row with those before its gap. A row with no clear gap is paired with those that
    are as near as such pairs are, since joining too many costs less than parting a unit.
    """
    surprise = _surprise(distances)
    count, clear = surprise.argmax(axis=1) + 1, surprise.max(axis=1) > bar
    inside = (np.arange(nearest.shape[1]) < count[:, None]) & clear[:, None]
    near = distances <= np.quantile(distances[inside], 0.95)
    rows, places = np.nonzero(inside | (near & ~clear[:, None]))
    return rows, nearest[rows, places]


def _runs(nearest: Ints) -> RowPairs:
    """Pairs each line with the next, if some row has one of its two nearest across that gap."""
    rows, other = np.repeat(np.arange(len(nearest)), 2), nearest[:, :2].ravel()
    beside = np.abs(other - rows) <= NEAR_LINES
    spans = np.zeros(len(nearest), np.intp)
    np.add.at(spans, np.minimum(rows, other)[beside], 1)
    np.add.at(spans, np.maximum(rows, other)[beside], -1)
    joined = np.flatnonzero(np.cumsum(spans))
    return joined, joined + 1
