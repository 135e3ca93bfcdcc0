"""The base of the linear models, boosting, the network and the learned kernel."""

from collections.abc import Iterator, Sequence
from typing import ClassVar, Self

import numpy as np
from scipy import sparse as sp

from automl_core.plugin import Document, Floats, Matrix, Targets
from automl_plugins.base import Estimator
from automl_plugins.linear.cox import BaselineHazard, PartialLikelihood
from automl_plugins.linear.losses import Loss, class_loss
from automl_plugins.numerics import probabilities

BATCH = 2000  # rows that are scored at once


class ScoreModel(Estimator):
    """A model of (rows, outputs) scores: log odds, a regression's value, or a log hazard ratio.

    A family supplies `_learn` and `_scores`. A fit is its path, followed to the value in `params`.
    """

    PATH: ClassVar[str]  # the name of the path's parameter

    def fit(self, X: Matrix, y: Targets, sample_weight: Floats | None = None) -> Self:
        *_, scores = self._learn(X, y, sample_weight, self._stops(), X[:0])
        if self.task == "survival":
            self.baseline = BaselineHazard.fit(PartialLikelihood(y, sample_weight), scores[:, 0])
        return self

    def predict(self, X: Matrix) -> Floats:
        starts = range(0, max(X.shape[0], 1), BATCH)
        return self._output(np.concatenate([self._scores(X[at : at + BATCH]) for at in starts]))

    predict_proba = predict

    def predict_risk(self, X: Matrix, times: Floats) -> Floats:
        return self.baseline.risks(self.predict(X), times)

    def predict_path(
        self,
        X: Matrix,
        y: Targets,
        X_new: Matrix,
        values: Sequence[float],
        times: Floats | None = None,
        sample_weight: Floats | None = None,
    ) -> Iterator[Floats]:
        path = map(self._output, self._learn(X, y, sample_weight, values, X_new))
        if times is None:
            return path
        loss, rows = PartialLikelihood(y, sample_weight), len(y)
        return (BaselineHazard.fit(loss, each[:rows]).risks(each[rows:], times) for each in path)

    def dump(self) -> Document:
        baseline = {"baseline": self.baseline.dump()} if self.task == "survival" else {}
        return super().dump() | baseline

    def load(self, document: Document) -> None:
        super().load(document)
        if self.task == "survival":
            self.baseline = BaselineHazard.load(document["baseline"])

    def _learn(
        self, X: Matrix, y: Targets, weights: Floats | None, values: Sequence[float], X_new: Matrix
    ) -> Iterator[Floats]:
        """Fit at each of the path's values in turn, and yield the scores of `_rows_to_score`."""
        raise NotImplementedError

    def _scores(self, X: Matrix) -> Floats:
        raise NotImplementedError

    def _stops(self) -> list[float]:
        """Return the path's values that a fit goes through."""
        return [self.params[self.PATH]]

    def _rows_to_score(self, X: Matrix, X_new: Matrix) -> Matrix:
        """Return the new rows, after the training rows where a baseline hazard needs those."""
        if self.task != "survival":
            return X_new
        return sp.vstack([X, X_new]) if sp.issparse(X) else np.vstack([X, X_new])

    def _loss(self, y: Targets, weights: Floats | None) -> Loss:
        """Return the loss of classes or of times. A regression's subclass scales its target."""
        return class_loss(y, weights) if self.classifying else PartialLikelihood(y, weights)

    def _output(self, scores: Floats) -> Floats:
        return probabilities(scores) if self.classifying else scores[:, 0]
