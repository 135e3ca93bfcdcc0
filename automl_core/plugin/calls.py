"""How the engine calls a plugin: with read-only input, and no trust in the output."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy import sparse as sp

from automl_core.arrays import Floats, Ints, Matrix, Targets
from automl_core.data.encoding import Columns
from automl_core.errors import AutoMLError
from automl_core.plugin.contracts import Model, Score, SearchStrategy
from automl_core.records import Params

NO_FEATURES: Ints = np.empty(0, dtype=np.intp)


def read_only(matrix: Matrix) -> Matrix:
    if sp.issparse(matrix):
        matrix.sum_duplicates()  # SciPy would otherwise sort it in place on first use
    for array in (matrix.data, matrix.indices, matrix.indptr) if sp.issparse(matrix) else (matrix,):
        array.flags.writeable = False
    return matrix


def new_estimator(model: Model, params: Params, columns: Columns, seed: int) -> Any:
    """An unfitted estimator, with the seed in every `random_state` that was left open."""
    estimator = model.build(dict(params))
    if hasattr(estimator, "get_params"):
        settings = estimator.get_params().items()
        unseeded = [name for name, v in settings if name.endswith("random_state") and v is None]
        estimator.set_params(**dict.fromkeys(unseeded, seed))
    if hasattr(estimator, "set_columns"):
        estimator.set_columns(columns)
    return estimator


def predict(estimator: Any, X: Matrix, classes: int) -> Floats:
    """(rows, classes) probabilities, or (rows,) values when `classes` is 0."""
    output = estimator.predict_proba(X) if classes else estimator.predict(X)
    return checked_values(checked_shape(output, X.shape[0], classes))


def predict_path(
    estimator: Any, X: Matrix, y: Targets, X_new: Matrix, values: tuple[float, ...], classes: int
) -> Iterator[Floats]:
    """The path's predictions. The caller passes them through `checked_values`, folds together."""
    steps = iter(estimator.predict_path(X, y, X_new, values))
    for _ in values:
        yield checked_shape(next(steps, None), X_new.shape[0], classes)


def checked_shape(output: object, rows: int, classes: int) -> Floats:
    array = np.asarray(output, dtype=float)
    expected = (rows, classes) if classes else (rows,)
    if array.shape != expected:
        raise AutoMLError(f"The predictions have shape {array.shape}, not {expected}.")
    return array


def checked_values(output: Floats) -> Floats:
    if not np.isfinite(output).all():
        raise AutoMLError("The predictions hold NaN or infinity.")
    if output.ndim == 2 and output.size:
        sums = output @ np.ones(output.shape[1])
        if output.min() < 0 or np.abs(sums - 1).max() > 1e-4:
            raise AutoMLError("The probabilities are negative or do not sum to 1.")
    return output


def checked_scores(score: Score, candidates: Ints, given: Ints) -> Floats:
    scores = np.asarray(score(candidates, given), dtype=float)
    if scores.shape != candidates.shape:
        raise AutoMLError(f"The scores have shape {scores.shape}, not {candidates.shape}.")
    if np.isnan(scores).any():
        raise AutoMLError("The scores hold NaN. Give a useless feature a low score instead.")
    return scores


def subsets_by_size(
    strategy: SearchStrategy, score: Score, n_features: int, sizes: tuple[int, ...]
) -> dict[int, Ints]:
    """The strategy's subset for each size that is wanted; for a size it skips, its nearest."""
    yielded = {len(subset): subset for subset in _own(strategy, score, n_features, max(sizes))}
    yielded.pop(0, None)
    if not yielded:
        raise AutoMLError(f"The strategy {strategy.name!r} yielded no subset.")
    subsets = {}
    for size in sizes:
        nearest = size if size in yielded else min(yielded, key=lambda other: abs(other - size))
        subset = np.unique(yielded[nearest])
        valid = subset.dtype.kind in "iu" and subset[0] >= 0 and subset[-1] < n_features
        if not valid or len(subset) != nearest:
            raise AutoMLError(
                f"The strategy {strategy.name!r} yielded a subset that is not distinct whole "
                f"numbers from 0 to {n_features - 1}."
            )
        subsets[size] = subset.astype(np.intp)
    return subsets


def _own(strategy: SearchStrategy, score: Score, n_features: int, max_size: int) -> Iterator[Ints]:
    """A list is copied, since a strategy may go on to change it. Array slices cost nothing."""
    for subset in strategy.search(score, n_features, max_size):
        yield subset if isinstance(subset, np.ndarray) else np.array(list(subset))
