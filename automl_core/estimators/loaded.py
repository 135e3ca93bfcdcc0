"""A model file as a fitted scikit-learn estimator."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from io import StringIO
from os import PathLike
from typing import Any, Literal, NoReturn

import numpy as np
import pandas as pd
from sklearn.metrics import accuracy_score

from automl_core.core.arrays import Floats, Ints, Targets
from automl_core.core.problems import AutoMLError
from automl_core.core.records import Document
from automl_core.estimators.base import AutoEstimator
from automl_core.estimators.classifier import AutoClassifier
from automl_core.estimators.given import complete
from automl_core.estimators.regressor import AutoRegressor
from automl_core.estimators.survival import AutoSurvival
from automl_core.io.columns.levels import match_levels
from automl_core.model import fitted as model

ESTIMATORS = {
    "classification": AutoClassifier,
    "regression": AutoRegressor,
    "survival": AutoSurvival,
}


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class LoadedModel(model.FittedModel):
    """It suits scikit-learn's scorers and inspection tools, but cannot be fitted again."""

    original: bool  # whether labels have their type from training

    @property
    def classes_(self) -> Targets:
        """The labels, in the order of `predict_proba`. Empty unless it is a classifier."""
        return self._labels[self._order]

    def predict_proba(self, X: Any) -> Floats:
        return super().predict_proba(X)[:, self._order]

    def predict_interval(self, X: Any, level: float = 0.9) -> pd.DataFrame:
        frame = super().predict_interval(X, level)
        if "set" in frame:
            labels = dict(zip(self.predictor.classes, self._labels.tolist(), strict=True))
            frame["set"] = [tuple(map(labels.get, own)) for own in frame["set"]]
        return frame

    def score(self, X: Any, y: Any) -> float:
        """Accuracy, R² or concordance. The labels in y may be text or of their original type."""
        if not (classes := self.predictor.classes):
            return float(self._estimator.score(X, y))
        typed = complete(y, "y").astype(str).tolist()
        known = match_levels(set(typed), classes)
        predicted = np.array(classes)[self.predictor.predict(self._table(X))[0]]
        return float(accuracy_score([known[label] or label for label in typed], predicted))

    def evaluate(self, X: Any, y: Any, groups: Any = None, by: Any = None) -> Document:
        """Its scores on another cohort, as `automl evaluate --json` prints them."""
        return self._estimator.evaluate(X, y, groups, by)

    def fit(self, X: Any, y: Any = None) -> NoReturn:
        raise AutoMLError(
            f"A loaded model cannot be fitted again. Fit a new {type(self._estimator).__name__}."
        )

    def __repr__(self) -> str:
        members = ", ".join(dict.fromkeys(member.model for member in self.predictor.members))
        return f"<{self.predictor.task.name} model: {members}>"

    def __sklearn_is_fitted__(self) -> bool:
        return True

    def __sklearn_tags__(self) -> Any:
        return self._estimator.__sklearn_tags__()

    @property
    def _estimator(self) -> AutoEstimator:
        estimator: AutoEstimator = ESTIMATORS[self.predictor.task.name]()
        estimator.positive = next(iter(self.recipe.events), None)
        estimator._model = self
        return estimator

    @cached_property
    def _labels(self) -> Targets:
        """A file's labels have the type that pandas would read them as."""
        text = np.array(self.predictor.classes, dtype=object)
        if not (self.original and len(text)):
            return text
        if self.recipe.labels:
            return np.asarray(pd.Series(self.recipe.labels).to_numpy())
        lines = StringIO(pd.Series(text).to_csv(index=False))
        read = pd.read_csv(lines, na_filter=False).iloc[:, 0]
        return np.asarray(read.to_numpy()) if read.nunique() == len(text) else text  # 2.1 and 2.10

    @cached_property
    def _order(self) -> Ints:
        """scikit-learn's metrics take the classes as sorted, and 10 sorts before 9 as text."""
        return np.argsort(pd.factorize(self._labels, sort=self.original)[0])


def load_model(
    path: str | PathLike[str],
    plugins: Iterable[object] = (),
    *,
    labels: Literal["text", "original"] = "text",
) -> LoadedModel:
    """The model in a file from `automl export`. Opening it runs no code from it.

    `plugins` holds the files or objects of any plugin that it uses and that is not installed.
    With `labels="original"`, labels that were numbers or truth values come back as those.
    """
    if labels not in ("text", "original"):
        raise AutoMLError(f'labels must be "text" or "original", not {labels!r}.')
    return LoadedModel(**vars(model.load_model(path, plugins)), original=labels == "original")
