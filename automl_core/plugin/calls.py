"""How the engine calls a plugin: with read-only input, and no trust in the output."""

from __future__ import annotations

import sys
import traceback
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse as sp

from automl_core.arrays import Floats, Ints, Matrix, Targets
from automl_core.data.encoding import Columns, Encoder
from automl_core.errors import AutoMLError
from automl_core.plugin.contracts import FeatureScorer, Model, Score, SearchStrategy, TrainingRows
from automl_core.records import Params, Task

NO_FEATURES: Ints = np.empty(0, dtype=np.intp)
LIBRARIES = {
    "automl_core",
    "numpy",
    "pluggy",
    "scipy",
    "sklearn",
    "skops",
    *sys.stdlib_module_names,
}


def cause(error: BaseException) -> str:
    """What a plugin raised, with the last line of its own that the error passed through."""
    if isinstance(error, AutoMLError):
        return str(error)
    places = [
        f" at {Path(frame.f_code.co_filename).name}, line {line}"
        for frame, line in traceback.walk_tb(error.__traceback__)
        if frame.f_globals.get("__name__", "").partition(".")[0] not in LIBRARIES
    ]
    return f"{error!r} was raised{places[-1] if places else ''}."


def read_only(matrix: Matrix) -> Matrix:
    if sp.issparse(matrix):
        matrix.sum_duplicates()  # SciPy would otherwise sort it in place on first use
    for array in (matrix.data, matrix.indices, matrix.indptr) if sp.issparse(matrix) else (matrix,):
        array.flags.writeable = False
    return matrix


def new_estimator(model: Model, task: Task, params: Params, columns: Columns, seed: int) -> Any:
    """An unfitted estimator, with the seed in every `random_state` that was left open."""
    estimator = model.builder(task)(dict(params))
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


def feature_scores(scorer: FeatureScorer, rows: TrainingRows, encoder: Encoder) -> Score:
    """The scorer's function over the features, which may have several columns each."""
    score = scorer.prepare(rows)
    if scorer.conditional:
        return partial(checked_scores, score)
    best = np.full(len(encoder.features), -np.inf)
    np.maximum.at(best, encoder.owners, checked_scores(score, np.arange(len(encoder.owners))))
    return lambda candidates, given=NO_FEATURES: best[candidates]


def checked_scores(score: Score, candidates: Ints, given: Ints = NO_FEATURES) -> Floats:
    scores = np.asarray(score(candidates, given), dtype=float)
    if scores.shape != candidates.shape:
        raise AutoMLError(f"The scores have shape {scores.shape}, not {candidates.shape}.")
    if np.isnan(scores).any():
        raise AutoMLError("The scores hold NaN. Give a useless feature a low score instead.")
    return scores


def subset_of_size(strategy: SearchStrategy, score: Score, n_features: int, size: int) -> Ints:
    """The strategy's subset of this size or, if it yields none, the nearest in size."""
    nearest: Sequence[int] | Ints = ()
    for subset in strategy.search(score, n_features, size):
        if not len(nearest) or abs(len(subset) - size) < abs(len(nearest) - size):
            nearest = subset if isinstance(subset, np.ndarray) else list(subset)  # it may be reused
        if len(nearest) == size:
            break
    chosen = np.sort(nearest)
    whole = chosen.dtype.kind in "iu" and chosen.size and chosen.ndim == 1 and np.diff(chosen).all()
    if not (whole and chosen[0] >= 0 and chosen[-1] < n_features):
        raise AutoMLError(
            f"The strategy {strategy.name!r} must yield subsets of distinct whole numbers from 0 "
            f"to {n_features - 1}."
        )
    return chosen.astype(np.intp)
