"""Linear models as estimators. Each supplies its loss, and how its scores become predictions."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any, ClassVar, Self, TypeAlias

import numpy as np
from scipy import sparse as sp

from automl_core.plugin import (
    Columns,
    Document,
    Floats,
    Ints,
    Likelihood,
    Matrix,
    Targets,
)
from automl_plugins.linear.bases import Basis
from automl_plugins.linear.l2 import l2_path
from automl_plugins.linear.losses import Loss, Poisson, Squared, class_loss
from automl_plugins.linear.unpenalised import Maximum, unpenalised_path, without_rare_levels
from automl_plugins.numerics import probabilities, quartiles

Solver: TypeAlias = Callable[[Matrix, Loss, Iterable[float]], Iterator[Floats]]
BATCH = 10_000  # rows that pass through a basis at once when predicting
# A kept column is multiplied by this, which divides its penalty by 10⁷ or more. The solvers then
# need no second kind of weight, and the levels of a kept category have one solution.
L1_KEPT, L2_KEPT = 1e7, 1e4


class Linear:
    """A linear model. `fit` solves for the larger λs of `approach` first, to warm up."""

    task: ClassVar[Any]
    variance: ClassVar[Any] = "known"  # as in `Likelihood`

    def __init__(
        self,
        solver: Solver,
        strength: float = 0.0,
        approach: Sequence[float] = (),
        basis: Basis | None = None,
    ) -> None:
        self.solver, self.strength, self.approach, self.basis = solver, strength, approach, basis
        self.origin, self.unit = 0.0, 1.0  # of the scores that the loss is written in
        self.kept: np.ndarray | None = None
        self.names: np.ndarray | None = None  # of the columns, if nothing shrinks their weights

    def set_columns(self, columns: Columns) -> None:
        self.kept = columns.kept if self.approach and not self.basis else None
        self.names = columns.names if self.solver is unpenalised_path else None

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

    def likelihood(self, X: Matrix, y: Targets, sample_weight: Floats | None = None) -> Likelihood:
        """Return that of the model with no penalty."""
        maximum = Maximum(self._learn_basis(X, y), self._loss(y, sample_weight))
        return replace(maximum.likelihood(self.unit), variance=self.variance)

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
        if self.names is not None:
            return without_rare_levels(X, self.names)
        if self.basis:
            self.basis.fit(X, self._strata(y))
        return self._expand(X)

    def _expand(self, X: Matrix) -> Matrix:
        return self.basis.transform(X) if self.basis else X

    def _path(self, X: Matrix, loss: Loss, values: Sequence[float]) -> Iterator[Floats]:
        scales = np.ones((1 + X.shape[1], 1))
        if self.kept is not None:
            scales[1:][self.kept] = L2_KEPT if self.solver is l2_path else L1_KEPT
            X = X @ sp.diags_array(scales[1:, 0]) if sp.issparse(X) else X * scales[1:, 0]
        scales *= self.unit
        for solved in self.solver(X, loss, values):
            weights = scales * solved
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
    variance = "constant"

    def predict(self, X: Matrix) -> Floats:
        return self._predict(X)

    def _strata(self, y: Targets) -> Ints:
        return quartiles(y)

    def _loss(self, y: Targets, weights: Floats | None) -> Loss:
        self.origin = np.average(y, weights=weights)
        self.unit = np.sqrt(np.average((y - self.origin) ** 2, weights=weights)) or 1.0
        return Squared((y - self.origin) / self.unit, weights)


class LogLink(LeastSquares):
    """Poisson regression, for amounts too. It predicts the mean, as a fit to logs would not."""

    variance = "unknown"

    def dump(self) -> Document:
        return {**super().dump(), "ceiling": self.ceiling_}

    def load(self, document: Document) -> None:
        super().load(document)
        self.ceiling_ = document["ceiling"]

    def _loss(self, y: Targets, weights: Floats | None) -> Loss:
        y = y if y.any() else y + 1e-300  # a fold may have none of a rare count
        mean = np.average(y, weights=weights)
        # An exponential would make much of one extreme cell. A longer tail gets more room.
        ceiling = 2 * y.max() - np.quantile(y, 0.95)
        self.origin, self.ceiling_ = np.log(mean), float(f"{ceiling:.4g}")
        return Poisson(y / mean, weights)

    def _output(self, scores: Floats) -> Floats:
        return np.exp(np.minimum(scores[:, 0], np.log(self.ceiling_)))
