"""A model file as a fitted scikit-learn estimator."""

from collections.abc import Iterable
from io import StringIO
from os import PathLike
from typing import Literal

import numpy as np
import pandas as pd

from automl_core.core.arrays import Targets
from automl_core.core.problems import AutoMLError
from automl_core.estimators.base import AutoEstimator
from automl_core.estimators.classifier import AutoClassifier
from automl_core.estimators.regressor import AutoRegressor
from automl_core.estimators.survival import AutoSurvival
from automl_core.model.fitted import FittedModel, read_model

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
    estimator = estimator_of(read_model(path, plugins), labels == "original")
    estimator.as_is = as_is
    return estimator


def estimator_of(model: FittedModel, original: bool = True) -> AutoEstimator:
    """The estimator of the model's task, fitted, and with no run."""
    estimator: AutoEstimator = ESTIMATORS[model.predictor.task.name](plugins=model.plugins or None)
    estimator.positive = next(iter(model.recipe.events), None)
    estimator._model = model
    if model.predictor.classes:
        labels = np.array(model.predictor.classes, dtype=object)
        labels = _original_labels(model, labels) if original else labels
        # scikit-learn's metrics take the classes as sorted, and 10 sorts before 9 as text.
        estimator._codes = np.argsort(pd.factorize(labels, sort=True)[0])
        estimator.classes_ = labels[estimator._codes]
    return estimator


def _original_labels(model: FittedModel, text: Targets) -> Targets:
    if model.recipe.labels:
        return np.asarray(pd.Series(model.recipe.labels).to_numpy())
    lines = StringIO(pd.Series(text).to_csv(index=False))
    read = pd.read_csv(lines, na_filter=False).iloc[:, 0]
    return np.asarray(read.to_numpy()) if read.nunique() == len(text) else text  # 2.1 and 2.10
