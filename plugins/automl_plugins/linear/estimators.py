"""Linear models as estimators. Each supplies its loss, and how its scores become predictions."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, ClassVar, Self, TypeAlias

import numpy as np

from automl_core.plugin import Document, Floats, Ints, Matrix, Targets
from automl_plugins.linear.bases import Basis
from automl_plugins.linear.losses import Loss, Squared, class_loss
from automl_plugins.numerics import probabilities, quartiles

Solver: TypeAlias = Callable[[Matrix, Loss, Iterable[float]], Iterator[Floats]]
BATCH = 10_000  # rows that pass through a basis at once when predicting


class Linear:
    """A linear model. `fit` solves for the larger λs of `approach` first, to warm up."""

    task: ClassVar[Any]

    def __init__(
        self, solver: Solver, strength: float, approach: Sequence[float], basis: Basis | None
    ) -> None:
        self.solver, self.strength, self.approach, self.basis = solver, strength, approach, basis
        self.origin, self.unit = 0.0, 1.0  # of the scores that the loss is written in

    def fit(self, X: Matrix, y: Targets, sample_weight: Floats | None = None) -> Self:
        values = [*(value for value in self.approach if value > self.strength), self.strength]
        *_, self.weights = self._path(self._learn_basis(X, y), self._loss(y, sample_weight), values)
        return self

    def predict_path(
        self,
        X: Matrix,
        y: Targets,
        X_new: Matrix,
        values: Sequence[float],
        sample_weight: Floats | None = None,
    ) -> Iterator[Floats]:
        path = self._path(self._learn_basis(X, y), self._loss(y, sample_weight), values)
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

    def _learn_basis(self, X: Matrix, y: Targets) -> Matrix:
        if self.basis:
            self.basis.fit(X, self._strata(y))
        return self._expand(X)

    def _expand(self, X: Matrix) -> Matrix:
        return self.basis.transform(X) if self.basis else X

    def _path(self, X: Matrix, loss: Loss, values: Sequence[float]) -> Iterator[Floats]:
        for solved in self.solver(X, loss, values):
            weights = self.unit * solved
            weights[0] += self.origin
            yield weights

    def _strata(self, y: Targets) -> Ints:
        raise NotImplementedError

    def _loss(self, y: Targets, weights: Floats | None) -> Loss:
        raise NotImplementedError

    def _output(self, scores: Floats) -> Floats:
        return scores[:, 0]


class Logistic(Linear):
    task = "classification"

    def predict_proba(self, X: Matrix) -> Floats:
        return self._predict(X)

    def _strata(self, y: Targets) -> Ints:
        return y

    def _loss(self, y: Targets, weights: Floats | None) -> Loss:
        return class_loss(y, weights)

    def _output(self, scores: Floats) -> Floats:
        return probabilities(scores)


class LeastSquares(Linear):
    """Least squares on a standardised target, so that λ means the same in any units."""

    task = "regression"

    def predict(self, X: Matrix) -> Floats:
        return self._predict(X)

    def _strata(self, y: Targets) -> Ints:
        return quartiles(y)

    def _loss(self, y: Targets, weights: Floats | None) -> Loss:
        self.origin = np.average(y, weights=weights)
        self.unit = np.sqrt(np.average((y - self.origin) ** 2, weights=weights)) or 1.0
        return Squared((y - self.origin) / self.unit, weights)
