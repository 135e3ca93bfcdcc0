"""Scores from means and variances."""

import numpy as np

from automl_core.plugin import AutoMLError, Floats, Matrix, Params, TrainingRows
from automl_plugins.numerics import membership, or_ones

TINY = 1e-12  # keeps a constant column at 0 and a perfect one finite


def f_test(rows: TrainingRows) -> Floats:
    """Return the F statistic of the classes' means or, in regression, of a straight line."""
    weights = or_ones(rows.weights, len(rows.y))
    n = weights.sum()
    if rows.classes:
        labels = np.unique(rows.y, return_inverse=True)[1]
        members = membership(labels, rows.weights)
        sums = members @ rows.X
        fitted = (sums**2 / members.sum(axis=1)[:, None]).sum(axis=0)
        offset, df = sums.sum(axis=0) ** 2 / n, max(len(members) - 1, 1)
        explained = fitted - offset
    else:
        y = rows.y - weights @ rows.y / n
        offset, df = (weights @ rows.X) ** 2 / n, 1
        explained = (weights * y @ rows.X) ** 2 / (weights @ y**2 or 1)
    residual = np.maximum(weights @ rows.X**2 - offset - explained, TINY)
    return np.asarray(explained / df / (residual / max(n - df - 1, 1)))


def t_test(rows: TrainingRows) -> Floats:
    """Return Welch's largest |t| of a class against the rest, or against the `reference`."""
    members = membership(rows.y, rows.weights)
    groups = members[members.any(axis=1)]
    weights = members.sum(axis=0)
    others = weights - groups
    if (reference := rows.options["reference"]) is not None:
        others = (rows.y == _position(reference, rows.classes))[None] * weights
    (mean, error), (other_mean, other_error) = _mean(rows.X, groups), _mean(rows.X, others)
    return np.asarray((np.abs(mean - other_mean) / np.sqrt(error + other_error + TINY)).max(axis=0))


def validate_reference(options: Params, columns: tuple[str, ...], classes: tuple[str, ...]) -> None:
    if options["reference"] is not None:
        _position(options["reference"], classes)


def _position(label: object, classes: tuple[str, ...]) -> int:
    """Return the class's position. Its label may have been read as a number or a truth value."""
    for spelt in (classes, [name.casefold().removeprefix("+") for name in classes]):
        for name in (str(label), str(label).casefold()):
            if name in spelt:
                return spelt.index(name)
    raise AutoMLError(
        f"t_test.reference names {label!r}, which is not a class. Use one of: {', '.join(classes)}."
    )


def _mean(X: Matrix, members: Floats) -> tuple[Floats, Floats]:
    """Return each set of rows' means, and their squared standard errors."""
    sizes = np.maximum(members.sum(axis=1, keepdims=True), TINY)
    means = members @ X / sizes
    spread = np.maximum(members @ X**2 / sizes - means**2, 0)
    return means, spread / np.maximum(sizes - 1, 1)
