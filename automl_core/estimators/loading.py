"""A model file, or a stored run, as a fitted estimator."""

import os
from collections.abc import Iterable
from dataclasses import replace
from functools import cache
from io import StringIO
from os import PathLike
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd

from automl_core.core.arrays import Targets
from automl_core.core.problems import AutoMLError, Problem
from automl_core.estimators.arguments import arguments_of, as_list
from automl_core.estimators.base import AutoEstimator
from automl_core.estimators.classifier import AutoClassifier
from automl_core.estimators.regressor import AutoRegressor
from automl_core.estimators.survival import AutoSurvival
from automl_core.export.models import RunModel
from automl_core.io.frames import log_problems
from automl_core.job import options_like
from automl_core.model.fitted import FittedModel, read_model
from automl_core.store.stored import open_run

ESTIMATORS = {
    "classification": AutoClassifier,
    "regression": AutoRegressor,
    "survival": AutoSurvival,
}


def load_model(
    path: str | PathLike[str],
    plugins: Iterable[object] = (),
    *,
    labels: Literal["original", "text"] = "original",
    as_is: bool = False,
) -> AutoEstimator:
    """Opens an exported model.json as a fitted estimator. It runs no code from the file.

    Parameters
    ----------
    path : str or path
        The file.
    plugins : iterable
        The files or objects of any plugin that the model uses and that is not installed.
    labels : {"original", "text"}
        The original labels have the type that `fit` was given or, for a run made from a file, the
        type that pandas would read. As text they are as they were typed, such as "007".
    as_is : bool
        Whether to predict rows that are plainly unlike those of training.

    Returns
    -------
    AutoClassifier, AutoRegressor or AutoSurvival
        It predicts, explains, scores and evaluates. The results of its search stay with the run.
    """
    if labels not in ("original", "text"):
        raise AutoMLError(f'labels must be "original" or "text", not {labels!r}.')
    estimator = _estimator_of(read_model(path, as_list(plugins)), labels == "original")
    estimator.as_is = as_is
    _log_caveats(estimator)
    return estimator


def load_run(
    run: int | str = "last",
    db: str | PathLike[str] | None = None,
    plugins: Iterable[object] = (),
) -> AutoEstimator:
    """Opens a stored run as a fitted estimator, with its results.

    Parameters
    ----------
    run : int or "last"
        The run's number.
    db : str or path, optional
        The database's file or URL. By default it is $AUTOML_DB, or automl.db.
    plugins : iterable
        The files or objects of any plugin that its models use and that is not installed. No file
        is run because the database names it.

    Returns
    -------
    AutoClassifier, AutoRegressor or AutoSurvival
        Its arguments are the run's options, so `fit` on other rows repeats the analysis,
        with the same columns as groups, order and weights.
    """
    db = db or os.environ.get("AUTOML_DB") or "automl.db"
    db = str(db) if "://" in str(db) else Path(db).expanduser().resolve()
    stored, given = open_run(db, run), tuple(as_list(plugins))
    model = cache(lambda simple: RunModel(stored, simple, given).load(intervals=True))
    estimator, (options, settings) = _estimator_of(model(False)), options_like(stored)
    apart = set(options.by) - set(estimator.columns_)  # given as values, they are not in X
    options = replace(options, drop=tuple(name for name in options.drop if name not in apart))
    estimator.set_params(**arguments_of(options, settings), db=db)
    roles = {"groups": options.group, "order_by": options.order_by, "by": list(options.by)}
    roles["sample_weight"] = options.weight
    estimator._roles = {role: names for role, names in roles.items() if names}
    estimator._set_run(stored, model)
    _log_caveats(estimator)
    return estimator


def _estimator_of(model: FittedModel, original_labels: bool = True) -> AutoEstimator:
    """The estimator of the model's task, fitted, and with no run."""
    estimator: AutoEstimator = ESTIMATORS[model.predictor.task.name](plugins=model.plugins or None)
    estimator.positive = next(iter(model.recipe.events), None)
    estimator._set_model(model)
    if model.predictor.task.classes:
        labels = np.array(model.predictor.task.classes, dtype=object)
        labels = _original_labels(model, labels) if original_labels else labels
        # scikit-learn's metrics take the classes as sorted, and 10 sorts before 9 as text.
        estimator._codes = np.argsort(pd.factorize(labels, sort=True)[0])
        estimator.classes_ = labels[estimator._codes]
    return estimator


def _log_caveats(estimator: AutoEstimator) -> None:
    """Whoever loads a model may never have seen where it failed, or that it has a cut-off."""
    model = estimator._model
    log_problems(model.problems)
    if account := estimator._saved().account:
        if model.predictor.threshold is None:
            account = replace(account, cut_off=None)
        log_problems(Problem.note("caveat", text) for text in account.caveats)


def _original_labels(model: FittedModel, text: Targets) -> Targets:
    if model.recipe.labels:
        return np.asarray(pd.Series(model.recipe.labels).to_numpy())
    lines = StringIO(pd.Series(text).to_csv(index=False))
    read = pd.read_csv(lines, na_filter=False).iloc[:, 0]
    return np.asarray(read.to_numpy()) if read.nunique() == len(text) else text  # 2.1 and 2.10
