"""Linear models as estimators: logistic and Cox regression, least squares, and the log link."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import ClassVar, Literal

import numpy as np
from scipy import sparse as sp

from automl_core.plugin import Columns, Document, Floats, Likelihood, Matrix, Params, Targets
from automl_plugins.linear.bases import Basis
from automl_plugins.linear.cox import expected_events
from automl_plugins.linear.l1 import l1_path
from automl_plugins.linear.l2 import l2_path
from automl_plugins.linear.losses import Loss, Poisson, Squared
from automl_plugins.linear.score_model import ScoreModel
from automl_plugins.linear.unpenalised import Maximum, without_rare_levels
from automl_plugins.numerics import mean_and_sd, quartiles

# A kept column is multiplied by this, which divides its penalty by 10⁷ or more. The solvers then
# need no second kind of weight, and the levels of a kept category have one solution.
KEPT = {"l1": 1e7, "l2": 1e4}


class Linear(ScoreModel):
    """Logistic or Cox regression. A fit solves for the larger λs of `grid` first, to warm up."""

    STATE = ("weights", "basis")
    variance: ClassVar[Literal["known", "constant", "unknown"]] = "known"
    origin, unit = 0.0, 1.0  # of the scores that the loss is written in
    columns: Columns | None = None

    def __init__(
        self,
        params: Params,
        task: str,
        penalty: Literal["l1", "l2"] | None = None,
        grid: Sequence[float] = (),
        basis: Callable[[Params], Basis] | None = None,
    ) -> None:
        super().__init__(params, task)
        self.penalty, self.grid = penalty, grid
        self.basis = basis(params) if basis else None

    def set_columns(self, columns: Columns) -> None:
        self.columns = columns

    def likelihood(self, X: Matrix, y: Targets, sample_weight: Floats | None = None) -> Likelihood:
        """Return that of the model with no penalty."""
        maximum = Maximum(self._design(X, y), self._loss(y, sample_weight))
        return replace(maximum.likelihood(self.unit), variance=self.variance)

    @property
    def coef_(self) -> Floats:
        if self.basis:
            raise AttributeError("Weights on a basis do not belong to the columns.")
        return self.weights[1:].T

    def _stops(self) -> list[float]:
        strength = float(self.params.get("lambda", 0))
        return [*(value for value in self.grid if value > strength), strength]

    def _learn(
        self, X: Matrix, y: Targets, weights: Floats | None, values: Sequence[float], X_new: Matrix
    ) -> Iterator[Floats]:
        X = self._design(X, y)
        scored = self._rows_to_score(X, self._expand(X_new))
        for solved in self._path(X, self._loss(y, weights), values):
            self.weights: Floats = self.unit * solved
            self.weights[0] += self.origin
            yield scored @ self.weights[1:] + self.weights[0]

    def _scores(self, X: Matrix) -> Floats:
        return np.asarray(self._expand(X) @ self.weights[1:] + self.weights[0])

    def _design(self, X: Matrix, y: Targets) -> Matrix:
        """Return the training rows as the solver takes them, after fitting any basis."""
        if self.columns and not self.penalty:
            return without_rare_levels(X, self.columns.names)
        if self.basis:
            self.basis.fit(X, self._strata(y))
        return self._expand(X)

    def _expand(self, X: Matrix) -> Matrix:
        return self.basis.transform(X) if self.basis else X

    def _strata(self, y: Targets) -> Targets:
        """Return labels from 0. For times: whether a row had more events than expected."""
        if self.task == "survival":
            return np.unique(y["event"] > expected_events(y), return_inverse=True)[1]
        return y if self.classifying else quartiles(y)

    def _path(self, X: Matrix, loss: Loss, values: Sequence[float]) -> Iterable[Floats]:
        """Return the (1 + columns, outputs) weights for each λ, intercept first."""
        if not self.penalty:
            return [Maximum(X, loss).weights]
        scales = np.ones((1 + X.shape[1], 1))
        if self.columns and self.columns.kept is not None and not self.basis:
            scales[1:][self.columns.kept] = KEPT[self.penalty]
            X = X @ sp.diags_array(scales[1:, 0]) if sp.issparse(X) else X * scales[1:, 0]
        if self.penalty == "l1":
            path = l1_path(X, loss, values, float(self.params.get("l2_ratio", 0)))
        else:
            path = l2_path(X, loss, values)
        return (scales * weights for weights in path)


class LeastSquares(Linear):
    """Least squares on a standardised target, so that λ means the same in any units."""

    variance = "constant"

    def _loss(self, y: Targets, weights: Floats | None) -> Loss:
        self.origin, self.unit = mean_and_sd(y, weights)
        return Squared((y - self.origin) / self.unit, weights)


class LogLink(Linear):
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
