"""The estimator for times to an event."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from automl_core.core.arrays import Floats
from automl_core.core.problems import AutoMLError
from automl_core.core.recipe import Kind, Recipe
from automl_core.core.rows import RowInfo
from automl_core.estimators.arguments import with_parameters
from automl_core.estimators.base import AutoEstimator
from automl_core.io.frames import as_pandas, in_days
from automl_core.plugin.registry import Registry
from automl_core.stats.metrics import Metric
from automl_core.stats.predictions import Predictions


@with_parameters
class AutoSurvival(AutoEstimator):
    """Searches for a model of the time to an event, and estimates its concordance on new rows.

    `y` is scikit-survival's structured array, or two columns in either order: the time, and the
    event as 0 and 1, as truth values, or as two labels of which `positive` names the event.
    Durations count in days. After `fit`, `summary()` tells the result.
    """

    _task = "survival"

    @property
    def horizon_(self) -> float:
        """The time by which `predict` gives the risk."""
        return float(self._model.predictor.task.times[-1])

    def predict(self, X: Any) -> Floats:
        """Predicts the risk of the event by `horizon_`.

        Parameters
        ----------
        X : array, data frame or sparse matrix
            New rows.

        Returns
        -------
        ndarray of shape (rows,)
            A row with no usable value gets NaN, unless `as_is`.
        """
        return self._answers(X)[0]

    def predict_risk(self, X: Any, times: Sequence[float]) -> Floats:
        """Predicts the risk of the event by other times.

        Parameters
        ----------
        X : array, data frame or sparse matrix
            New rows.
        times : sequence of float or timedelta
            In the unit of y's times.

        Returns
        -------
        ndarray of shape (rows, times)
        """
        table = self._table(X)
        return self._model.risks(table, in_days(np.ravel(times)).tolist(), self.as_is)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Scores the predictions by Harrell's concordance.

        Parameters
        ----------
        X, y, sample_weight
            New rows, in the forms that `fit` takes.

        Returns
        -------
        float
            NaN if no two rows can be compared.
        """
        answers, actual = self._answers(X, every_row=True), self._actual(y)
        weights = None if sample_weight is None else np.asarray(sample_weight, float)
        task = self._model.predictor.task
        predictions = Predictions.unsplit(RowInfo(actual, weights=weights), answers, task)
        value = Registry.load().find(Metric, task.headline_metric).value(predictions)
        return np.nan if value is None else value

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags

    def _outcome(self, y: Any) -> pd.DataFrame:
        frame = pd.DataFrame(as_pandas(y)).infer_objects()
        if frame.shape[1] != 2:
            raise AutoMLError(
                f"y needs two columns, the event and the time, and it has {frame.shape[1]}."
            )
        event, time = sorted((frame.iloc[:, j] for j in range(2)), key=_likeness_to_times)
        named = (
            isinstance(time.name, str) and isinstance(event.name, str) and time.name != event.name
        )
        return pd.concat(
            [time, event], axis=1, keys=[time.name, event.name] if named else ["y", "event"]
        )

    def _with_target(self, recipe: Recipe, outcome: pd.DataFrame) -> Recipe:
        """With y's columns as a file's, so that a file can be scored."""
        roles: dict[str, Kind] = dict(zip(outcome.columns, ("target", "event"), strict=True))
        apart = recipe.header and roles.keys().isdisjoint(recipe.kinds)
        return replace(recipe, kinds={**recipe.kinds, **(roles if apart else {})})


def _likeness_to_times(column: pd.Series) -> tuple[bool, int]:
    """Times are numbers or durations, and have more values than the event."""
    return column.dtype.kind in "iufmM", column.nunique()
