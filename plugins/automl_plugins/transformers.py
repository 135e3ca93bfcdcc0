"""Preprocessing that learns: principal components, and imputation from the other columns."""

from collections.abc import Mapping
from functools import partial
from typing import Any, Self

import numpy as np
from optuna.distributions import IntDistribution

from automl_core.plugin import Document, Floats, Ints, Targets, Transformer
from automl_plugins.base import Stored
from automl_plugins.numerics import column_moments, or_ones
from automl_plugins.parameters import validate_numbers

FLAT = 1e-8  # of the largest singular value: a smaller one is rounding error
PENALTY = 1.0  # a ridge of this many rows keeps an imputation's regression well posed


class PrincipalComponents(Stored):
    """The projection on the directions of largest variance."""

    STATE = ("means", "directions")

    def __init__(self, params: Mapping[str, Any]) -> None:
        self.components = int(params["components"])

    def fit(self, X: Floats, y: Targets, sample_weight: Floats | None = None) -> Self:
        self.means = np.average(X, axis=0, weights=sample_weight)
        scaled = (X - self.means) * np.sqrt(or_ones(sample_weight, len(X)))[:, None]
        _, values, directions = np.linalg.svd(scaled, full_matrices=False)
        rank = max(np.count_nonzero(values > FLAT * values[0]), 1)
        self.directions = directions[: min(self.components, rank)]
        return self

    def transform(self, X: Floats) -> Floats:
        return np.asarray((X - self.means) @ self.directions.T)


class IterativeImputer:
    """Chained ridge regressions: each incomplete column in turn, on those most correlated with it.

    Missing cells start at the mean, and stay there in a column that training found complete.
    """

    def __init__(self, params: Mapping[str, Any]) -> None:
        self.rounds, self.predictors = int(params["rounds"]), int(params["predictors"])

    def fit(self, X: Floats, y: Targets, sample_weight: Floats | None = None) -> Self:
        missing, row_weights = np.isnan(X), or_ones(sample_weight, len(X))
        self.means, sds = column_moments(X, row_weights)
        self.sds = np.where(sds, sds, 1)
        # Each row is scaled by the root of its weight, so that plain least squares is weighted.
        Z = self._standardised(X) * np.sqrt(row_weights)[:, None]
        incomplete = np.flatnonzero(missing.any(axis=0) & ~missing.all(axis=0)).tolist()
        others = {column: self._most_correlated(Z, column) for column in incomplete}
        self.regressions: dict[int, tuple[Ints, Floats]] = {}
        for column in incomplete * self.rounds:
            gaps, A = missing[:, column], Z[:, others[column]]
            gram = A[~gaps].T @ A[~gaps] + PENALTY * np.eye(A.shape[1])
            weights = np.linalg.solve(gram, A[~gaps].T @ Z[~gaps, column])
            self.regressions[column] = others[column], weights
            Z[gaps, column] = A[gaps] @ weights
        return self

    def transform(self, X: Floats) -> Floats:
        missing, Z = np.isnan(X), self._standardised(X)
        for column, (others, weights) in [*self.regressions.items()] * self.rounds:
            gaps = np.flatnonzero(missing[:, column])
            Z[gaps, column] = Z[gaps[:, None], others] @ weights
        return np.where(missing, self.means + self.sds * Z[:, :-1], X)

    def dump(self) -> Document:
        fitted = [[at, o.tolist(), w.tolist()] for at, (o, w) in self.regressions.items()]
        return {"means": self.means.tolist(), "sds": self.sds.tolist(), "regressions": fitted}

    def load(self, document: Document) -> None:
        self.means, self.sds = np.array(document["means"]), np.array(document["sds"])
        self.regressions = {at: (np.array(o), np.array(w)) for at, o, w in document["regressions"]}

    def _standardised(self, X: Floats) -> Floats:
        """(rows, columns + 1) with 0 where a cell is missing, and a last column of ones."""
        return np.column_stack([np.nan_to_num((X - self.means) / self.sds), np.ones(len(X))])

    def _most_correlated(self, Z: Floats, column: int) -> Ints:
        """The positions of its predictors, then that of the ones."""
        order = np.argsort(-np.abs(Z[:, column] @ Z[:, :-1]), kind="stable")
        return np.append(order[order != column][: self.predictors], Z.shape[1] - 1)


_opt_in = partial(
    Transformer, default=False, weighted=True, keeps_rows=False, validate=validate_numbers
)

TRANSFORMERS = [
    _opt_in(
        name="pca",
        summary="The first principal components of the standardised columns",
        prose="principal component analysis",
        build=PrincipalComponents,
        space={"components": IntDistribution(2, 50, log=True)},
    ),
    _opt_in(
        name="iterative_imputation",
        summary="Fills missing numbers by regression on the other numeric columns",
        prose="iterative imputation",
        build=IterativeImputer,
        options={"rounds": 5, "predictors": 10},
        input="values",
        missing_cells="imputed by chained ridge regressions",
    ),
]
