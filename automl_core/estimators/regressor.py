"""The estimator for numbers."""

from typing import Any

import pandas as pd
from sklearn.base import RegressorMixin
from sklearn.metrics import r2_score

from automl_core.core.arrays import Floats
from automl_core.estimators.arguments import with_parameters
from automl_core.estimators.base import AutoEstimator
from automl_core.estimators.inputs import complete, name_of
from automl_core.io.frames import in_days


@with_parameters
class AutoRegressor(RegressorMixin, AutoEstimator):  # type: ignore[misc]
    """Searches for a regression model, and estimates its error on new rows.

    After `fit`, `summary()` tells the result, and `estimates_` holds each metric's nested estimate.
    Durations are learned and predicted in days, and dates in days since 1970-01-01.
    """

    _task = "regression"

    def predict(self, X: Any) -> Floats:
        """Predicts the target.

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

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Scores the predictions by R².

        Parameters
        ----------
        X, y, sample_weight
            New rows, in the forms that `fit` takes.

        Returns
        -------
        float
            The share of the variance of y that they explain.
        """
        predicted = self._answers(X, every_row=True)[0]
        return float(r2_score(in_days(complete(y)), predicted, sample_weight=sample_weight))

    def _outcome(self, y: Any) -> pd.DataFrame:
        return pd.DataFrame({name_of(y): in_days(complete(y))})
