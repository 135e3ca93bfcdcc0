"""How the engine calls a plugin: with read-only input, and no trust in the output."""

import sys
import traceback
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import optuna
from optuna.exceptions import ExperimentalWarning
from optuna.samplers import BaseSampler
from scipy import sparse as sp

from automl_core.core.arrays import Floats, Ints, Matrix, Targets
from automl_core.core.problems import AutoMLError
from automl_core.core.records import Params, TaskName
from automl_core.plugin.contracts import (
    Buildable,
    FeatureScorer,
    Sampler,
    Score,
    SearchStrategy,
    Splitter,
    TrainingRows,
)
from automl_core.plugin.encoding import Columns, Encoder
from automl_core.plugin.rows import Rows, Split, are_positions
from automl_core.tasks import Task

NO_FEATURES: Ints = np.empty(0, dtype=np.intp)
FAILURES = (Exception, SystemExit)  # a plugin that calls `sys.exit` has failed too
LIBRARIES = sys.stdlib_module_names | {
    "automl_core",
    "numpy",
    "pluggy",
    "scipy",
    "sklearn",
    "skops",
}


def cause(error: BaseException) -> str:
    """What a plugin raised, with the last line of its own that the error passed through."""
    if isinstance(error, AutoMLError):
        return str(error)
    places = [
        f" at {Path(frame.f_globals.get('__file__') or frame.f_code.co_filename).name}, line {line}"
        for frame, line in traceback.walk_tb(error.__traceback__)
        if frame.f_globals.get("__name__", "").partition(".")[0] not in LIBRARIES
    ]
    return f"{error!r} was raised{places[-1] if places else ''}."


@contextmanager
def or_warn(loss: str) -> Iterator[None]:
    """Turns a failure inside into a warning that starts with what was lost."""
    try:
        yield
    except FAILURES as error:
        warnings.warn(f"{loss}: {cause(error)}", stacklevel=1)


def read_only(matrix: Matrix) -> Matrix:
    if sp.issparse(matrix):
        matrix.sum_duplicates()  # SciPy would otherwise sort it in place on first use
    for array in (matrix.data, matrix.indices, matrix.indptr) if sp.issparse(matrix) else (matrix,):
        array.flags.writeable = False
    return matrix


def dense(matrix: Matrix) -> Floats:
    return np.asarray(matrix.toarray() if sp.issparse(matrix) else matrix)


def with_columns(X: Matrix, columns: Ints) -> Matrix:
    """Some columns, read-only. All of them in order need no copy."""
    if not np.array_equal(columns, np.arange(X.shape[1])):
        X = X[:, columns] if sp.issparse(X) else X.take(columns, axis=1)
    return read_only(X)


def new_estimator(
    record: Buildable, task: TaskName, params: Params, columns: Columns, seed: int
) -> Any:
    """An unfitted estimator or transformer, with the seed in every open `random_state`."""
    estimator = record.builder(task)(dict(params))
    if hasattr(estimator, "get_params"):
        settings = estimator.get_params().items()
        unseeded = [name for name, v in settings if name.endswith("random_state") and v is None]
        estimator.set_params(**dict.fromkeys(unseeded, seed))
    if hasattr(estimator, "set_columns"):
        estimator.set_columns(columns)
    return estimator


def predict(estimator: Any, X: Matrix, task: Task, present: Ints) -> Floats:
    """The estimator's output, for all of the task's classes."""
    output = getattr(estimator, task.method)(X, *task.arguments)
    return task.check_output(checked_shape(output, X.shape[0], task, present))


def predict_path(
    estimator: Any,
    X: Matrix,
    y: Targets,
    X_new: Matrix,
    values: tuple[float, ...],
    task: Task,
    present: Ints,
    **weights: Floats,
) -> Iterator[Floats]:
    """The path's outputs. The caller passes them through `task.check_output`, folds together."""
    steps = iter(estimator.predict_path(X, y, X_new, values, *task.arguments, **weights))
    for _ in values:
        yield checked_shape(next(steps, None), X_new.shape[0], task, present)


def checked_shape(output: object, rows: int, task: Task, present: Ints) -> Floats:
    array, expected = np.asarray(output, dtype=float), (rows, *task.row_shape(present))
    if array.shape != expected:
        raise AutoMLError(f"The predictions have shape {array.shape}, not {expected}.")
    return task.widen(array, present)


def transform(transformer: Any, X: Matrix) -> Matrix:
    """The transformer's output as floats, which is sparse only if its input was."""
    output = transformer.transform(X)
    if sp.issparse(output) and sp.issparse(X):
        output = sp.csr_array(output, dtype=float)
    else:
        output = dense(output).astype(float, copy=False)
    if output.ndim != 2 or output.shape[0] != X.shape[0] or not output.shape[1]:
        raise AutoMLError(
            f"The transformed rows have shape {output.shape}, not {X.shape[0]} rows by 1 or more."
        )
    if np.isinf(output.data if sp.issparse(output) else output).any():
        raise AutoMLError("The transformed rows hold infinity.")
    return output


@contextmanager
def quiet_optuna() -> Iterator[None]:
    """Without Optuna's line for each study, or its warnings that a sampler is experimental."""
    verbosity = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    try:
        with warnings.catch_warnings(action="ignore", category=ExperimentalWarning):
            yield
    finally:
        optuna.logging.set_verbosity(verbosity)


def new_sampler(record: Sampler, seed: int) -> BaseSampler:
    if not isinstance(sampler := record.build(seed), BaseSampler):
        raise AutoMLError(f"It gave {sampler!r}, which is not an Optuna sampler.")
    return sampler


def feature_scores(scorer: FeatureScorer, rows: TrainingRows, encoder: Encoder) -> Score:
    """The scorer's function over the features, which may have several columns each."""
    score = scorer.prepare(rows)
    if scorer.conditional:
        return _remembering(score)
    best = np.full(len(encoder.features), -np.inf)
    np.maximum.at(best, encoder.owners, checked_scores(score, np.arange(len(encoder.owners))))
    return lambda candidates, given=NO_FEATURES: best[candidates]


def _remembering(score: Score) -> Score:
    """A greedy strategy asks the same questions again for each size of subset."""
    answers: dict[tuple[bytes, bytes], Floats] = {}

    def remembered(candidates: Ints, given: Ints = NO_FEATURES) -> Floats:
        if (key := (candidates.tobytes(), given.tobytes())) not in answers:
            answers[key] = checked_scores(score, candidates, given).copy()
        return answers[key].copy()

    return remembered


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
    if not are_positions(chosen := np.sort(nearest), n_features):
        raise AutoMLError(
            f"The strategy {strategy.name!r} must yield subsets of distinct whole numbers from 0 "
            f"to {n_features - 1}."
        )
    return chosen.astype(np.intp)


def splits(splitter: Splitter, rows: Rows, size: Any, rng: np.random.Generator) -> Iterator[Split]:
    """One repeat's folds. None may let a model learn from what it is scored on."""
    try:
        for pair in splitter.split(rows, size, rng):
            yield rows.checked(*pair)
    except FAILURES as error:
        raise AutoMLError(f"The splitter {splitter.name!r} failed. {cause(error)}") from error
