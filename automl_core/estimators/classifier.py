"""The estimator for classes."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import ClassifierMixin
from sklearn.metrics import accuracy_score
from sklearn.utils.multiclass import check_classification_targets

from automl_core.core.arrays import Floats, Ints, Targets
from automl_core.core.problems import AutoMLError
from automl_core.core.recipe import Recipe
from automl_core.estimators.arguments import plain, with_parameters
from automl_core.estimators.base import AutoEstimator
from automl_core.estimators.inputs import complete, name_of
from automl_core.io.columns.levels import match_levels
from automl_core.io.columns.target import Target


@with_parameters
class AutoClassifier(ClassifierMixin, AutoEstimator):  # type: ignore[misc]
    """Searches for a classifier, and estimates its error on new rows.

    After `fit`, `summary()` tells the result. `estimates_` holds each metric's nested estimate,
    and `simple_` a model that has an equation.
    """

    _task = "classification"

    def predict(self, X: Any) -> Targets:
        """Predicts the likeliest class, unless there is a threshold: see `cut_off_`.

        Parameters
        ----------
        X : array, data frame or sparse matrix
            New rows.

        Returns
        -------
        ndarray of shape (rows,)
            Labels in the type of y. A row with no usable value gets None, unless `as_is`.
        """
        return self._labels(self._answers(X)[0])

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Scores the predictions by their accuracy.

        Parameters
        ----------
        X, y, sample_weight
            New rows, in the forms that `fit` takes.

        Returns
        -------
        float
            The share that are right.
        """
        predicted = self._labels(self._answers(X, every_row=True)[0])
        return float(accuracy_score(y, predicted, sample_weight=sample_weight))

    def predict_proba(self, X: Any) -> Floats:
        """Predicts the probability of each class.

        Parameters
        ----------
        X : array, data frame or sparse matrix
            New rows.

        Returns
        -------
        ndarray of shape (rows, classes)
            In the order of `classes_`. A row with no usable value gets NaN, unless `as_is`.
        """
        return np.asarray(self._answers(X)[1])[:, self._codes]

    def _outcome(self, y: Any) -> pd.DataFrame:
        labels = complete(y)
        if labels.dtype.kind == "f" and getattr(y, "dtype", None) != "category":
            check_classification_targets(labels)  # refuses a regression's values
        dtype = object if labels.dtype.kind in "OUS" else None
        return pd.DataFrame({name_of(y): labels}, dtype=dtype)

    def _target(self, outcome: pd.DataFrame) -> Target:
        y = outcome.iloc[:, 0].to_numpy()
        positions, classes = pd.factorize(y, sort=True)  # it can sort numbers among words
        self.classes_ = classes.astype(y.dtype)
        # Sorted as text, as a file's labels are, so that both give the same folds.
        labels, self._codes = np.unique(self.classes_.astype(str), return_inverse=True)
        if len(labels) < len(classes):
            raise AutoMLError("y holds one label in two types, as 1 and '1'. Give y one type.")
        return Target(np.arange(len(y)), self._codes[positions], tuple(labels.tolist()), ())

    def _as_given(self, answers: Any) -> Targets:
        return self._labels(pd.Index(self._model.predictor.task.classes).get_indexer(list(answers)))

    def _positive(self, classes: tuple[str, ...]) -> str:
        """1, 1.0 and True are one label."""
        if len(equal := np.flatnonzero(pd.Series(self.classes_) == self.positive)):
            return classes[int(self._codes[equal[0]])]
        typed = str(self.positive)
        return match_levels([typed], classes)[typed] or typed

    def _labels_by_code(self) -> Targets:
        return np.asarray(self.classes_[np.argsort(self._codes)])

    def _labels(self, codes: Ints) -> Targets:
        """The label of each of the engine's class codes, or None for -1."""
        labels = self._labels_by_code()[codes]
        return np.where(codes < 0, np.array(None), labels) if (codes < 0).any() else labels

    def _with_target(self, recipe: Recipe, outcome: pd.DataFrame) -> Recipe:
        labels = tuple(map(plain, pd.Series(self._labels_by_code())))
        storable = all(isinstance(label, str | int | float) for label in labels)
        return replace(recipe, labels=labels if storable else ())
