"""Which tables each model is searched on, when the user names no model."""

from automl_core.plugin import Shape

FEWEST_ROWS = 400  # with fewer, trees and networks gain under 1% on a kernel and the linear models
MOST_INPUTS = 500  # numbers and indicators. Beyond this, a dense fit and its stored form are large
SPLINE_ROWS, SPLINE_COLUMNS = 200, 50  # the fewest, and the most, that splines are searched on
SPLINE_CELLS = 1_000_000  # of numbers, at most: splines make four times as many


def boosting(shape: Shape) -> bool:
    """Return whether there are the hundreds of rows that trees need, and tens for each class."""
    return shape.rows >= max(FEWEST_ROWS, 30 * shape.classes) and _has_distances(shape)


def extra_trees(shape: Shape) -> bool:
    """Return False on many rows, where the limit on their leaves makes them too coarse."""
    return network(shape) and shape.rows <= 30_000 and shape.classes <= 30


def network(shape: Shape) -> bool:
    return boosting(shape) and _is_narrow(shape) and not shape.sparse


def learned_kernel(shape: Shape) -> bool:
    """Return whether the rows suit it. A number tells more than a class, so fewer will do."""
    fewest = 150 if shape.classes else 50
    fits = fewest <= shape.rows <= 10_000 and shape.classes <= 30
    return fits and _is_narrow(shape) and _has_distances(shape)


def laplace_basis(shape: Shape) -> bool:
    """Return True where the network is not searched: beside it and trees, this adds nothing."""
    stands_in = shape.task == "survival" or not network(shape)
    return stands_in and _has_distances(shape) and shape.rows <= 30_000 and shape.classes <= 30


def radial_basis(shape: Shape) -> bool:
    """Return True only for a time to an event, which the learned kernel has no loss for."""
    return shape.task == "survival" and laplace_basis(shape)


def polynomial_basis(shape: Shape) -> bool:
    return shape.task == "regression" and shape.features <= 30 and shape.rows < 30_000


def splines(shape: Shape) -> bool:
    """Return whether there are rows enough to tell a curve from a line."""
    enough = shape.rows >= max(SPLINE_ROWS, 10 * shape.numeric, 50 * shape.classes)
    return enough and 0 < shape.numeric <= min(SPLINE_COLUMNS, SPLINE_CELLS / shape.rows)


def elastic_net(shape: Shape) -> bool:
    """Return True on wide tables. Of correlated genes, L1 keeps one and this keeps the group."""
    return shape.features > shape.rows and not shape.sparse


def _has_distances(shape: Shape) -> bool:
    """Return False with far more columns than rows, where all rows are about as far apart."""
    return shape.features <= 2 * shape.rows


def _is_narrow(shape: Shape) -> bool:
    return shape.cells <= MOST_INPUTS * shape.rows
