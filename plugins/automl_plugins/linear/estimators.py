"""Penalised linear models as estimators."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, ClassVar, Self, TypeAlias

import numpy as np

from automl_core.plugin import Document, Floats, Matrix, Targets
from automl_plugins.linear.bases import Basis
from automl_plugins.linear.losses import Loss, Squared, class_loss
from automl_plugins.numerics import probabilities, quartiles

Solver: TypeAlias = Callable[[Matrix, Loss, Iterable[float]], Iterator[Floats]]
BATCH = 10_000  # rows that pass through a basis at once when predicting


class Penalised:
    """A penalised linear model. `fit` solves for the larger λs of `approach` first, to warm up."""

    task: ClassVar[Any]

    def __init__(
        self, solver: Solver, strength: float, approach: Sequence[float], basis: Basis | None
    ) -> None:
        self.solver, self.strength, self.approach, self.basis = solver, strength, approach, basis

    def fit(self, X: Matrix, y: Targets) -> Self:
        stronger = [value for value in self.approach if value > self.strength]
        *_, self.weights = self._path(X, y, [*stronger, self.strength])
        return self

    def predict_path(
        self, X: Matrix, y: Targets, X_new: Matrix, values: Sequence[float]
    ) -> Iterator[Floats]:
        path = self._path(X, y, values)
        X_new = self._expand(X_new)
        return (self._output(X_new @ weights[1:] + weights[0]) for weights in path)

    @property
    def coef_(self) -> Floats:
        if self.basis:
            raise AttributeError("Weights on a basis do not belong to the columns.")
        return self.weights[1:].T

    def dump(self) -> Document:
        return {"weights": self.weights.tolist(), "basis": self.basis and self.basis.dump()}

    def load(self, document: Document) -> None:
        self.weights = np.array(document["weights"])
        if self.basis:
            self.basis.load(document["basis"])

    def _predict(self, X: Matrix) -> Floats:
        batches = [X[start : start + BATCH] for start in range(0, max(X.shape[0], 1), BATCH)]
        scores = np.concatenate([self._expand(batch) @ self.weights[1:] for batch in batches])
        return self._output(scores + self.weights[0])

    def _expand(self, X: Matrix) -> Matrix:
        return self.basis.transform(X) if self.basis else X

    def _path(self, X: Matrix, y: Targets, values: Sequence[float]) -> Iterator[Floats]:
        raise NotImplementedError

    def _output(self, scores: Floats) -> Floats:
        raise NotImplementedError


class Logistic(Penalised):
    task = "classification"

    def predict_proba(self, X: Matrix) -> Floats:
        return self._predict(X)

    def _path(self, X: Matrix, y: Targets, values: Sequence[float]) -> Iterator[Floats]:
        if self.basis:
            self.basis.fit(X, y)
        return self.solver(self._expand(X), class_loss(y), values)

    def _output(self, scores: Floats) -> Floats:
        return probabilities(scores)


class LeastSquares(Penalised):
    """Least squares on a standardised target, so that λ means the same in any units."""

    task = "regression"

    def predict(self, X: Matrix) -> Floats:
        return self._predict(X)

    def _path(self, X: Matrix, y: Targets, values: Sequence[float]) -> Iterator[Floats]:
        if self.basis:
            self.basis.fit(X, quartiles(y))
        mean, sd = y.mean(), y.std() or 1.0
        path = self.solver(self._expand(X), Squared((y - mean) / sd), values)
        return (np.vstack([mean + sd * weights[0], sd * weights[1:]]) for weights in path)

    def _output(self, scores: Floats) -> Floats:
        return scores[:, 0]
