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
from automl_core.estimators.base import AutoEstimator
from automl_core.estimators.given import complete, name_of, numbered, plain
from automl_core.io.columns.target import Target


class AutoClassifier(ClassifierMixin, AutoEstimator):  # type: ignore[misc]
    """Searches for a classifier, and estimates its error on new rows.

    The options are those of `automl search`; `outer=None` skips the estimate. After `fit`,
    `estimates_["error"]` holds the nested estimate's `value`, `low` and `high`, and `model_`,
    `baseline_`, `verdict_`, `families_`, `optimistic_` and `warnings_` are as `automl show --json`
    prints them.
    """

    _task = "classification"

    def predict(self, X: Any) -> Targets:
        """The likeliest class, unless there is a threshold: see `model_["threshold"]`.

        A row with no usable value gets None, unless `as_is`.
        """
        return self._labels(self._answers(X)[0])

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The accuracy of the predictions."""
        predicted = self._labels(self._answers(X, every_row=True)[0])
        return float(accuracy_score(y, predicted, sample_weight=sample_weight))

    def predict_proba(self, X: Any) -> Floats:
        """(rows, classes) probabilities, in the order of `classes_`."""
        return np.asarray(self._answers(X)[1][:, self._codes])

    def _outcome(self, y: Any) -> pd.DataFrame:
        labels = complete(y, "y")
        if labels.dtype.kind == "f" and getattr(y, "dtype", None) != "category":
            check_classification_targets(labels)  # refuses a regression's values
        return pd.Series(
            labels, name=name_of(y, "y"), dtype=object if labels.dtype.kind in "OUS" else None
        ).to_frame()

    def _target(self, outcome: pd.DataFrame) -> Target:
        y = outcome.iloc[:, 0].to_numpy()
        positions, classes = pd.factorize(y, sort=True)  # it can sort numbers among words
        self.classes_ = classes.astype(y.dtype)
        labels, self._codes = numbered(self.classes_)
        if len(labels) < len(classes):
            raise AutoMLError("y holds one label in two types, as 1 and '1'. Give y one type.")
        return Target(np.arange(len(y)), self._codes[positions], labels, ())

    def _as_given(self, answers: Any) -> Targets:
        return self._labels(pd.Index(self._predictor.classes).get_indexer(list(answers)))

    def _labels(self, codes: Ints) -> Targets:
        """The label of each of the engine's class codes, or None for -1."""
        labels = np.asarray(self.classes_[np.argsort(self._codes)[codes]])
        return np.where(codes < 0, np.array(None), labels) if (codes < 0).any() else labels

    def _with_target(self, recipe: Recipe, outcome: pd.DataFrame) -> Recipe:
        labels = tuple(map(plain, pd.Series(self.classes_[np.argsort(self._codes)])))
        storable = all(isinstance(label, str | int | float) for label in labels)
        return replace(recipe, labels=labels if storable else ())
