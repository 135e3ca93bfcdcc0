"""Naive Bayes, given a likelihood."""

from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np

from automl_core.plugin import Columns, Floats, Ints, Matrix
from automl_plugins.base import Stored
from automl_plugins.numerics import softmax


class ClassLikelihood(Stored):
    """The part in which variants differ."""

    def __init__(self, params: Mapping[str, Any]) -> None:
        self.params, self.smoothing = params, params["smoothing"]

    def set_columns(self, columns: Columns) -> None:
        """Take note of the columns' names and levels. Most likelihoods have no use for them."""

    def learn(self, X: Matrix, y: Ints, weights: Floats | None) -> None:
        raise NotImplementedError

    def evidence(self, X: Matrix) -> Floats:
        """Return the (rows, classes) log likelihoods, give or take a constant in each row."""
        raise NotImplementedError

    def terms(self, X: Matrix) -> Floats:
        """Return the (rows, columns, classes) shares of the evidence, if columns have shares."""
        raise NotImplementedError

    def slopes(self) -> Floats:
        """Return the (classes, columns) evidence for each unit of a column, if that is linear."""
        raise AttributeError("This likelihood is not linear in its columns.")


class NaiveBayes(Stored):
    """Naive Bayes whose log posterior is log prior + evidence / temperature.

    Correlated features repeat their evidence, which makes the plain model overconfident. Ten
    copies of a column at temperature 10 give the same risks as one copy at 1.
    """

    STATE = ("log_prior", "likelihood")

    def __init__(
        self, kind: type[ClassLikelihood], params: Mapping[str, Any], prior: bool = True
    ) -> None:
        self.likelihood, self.temperature, self.prior = kind(params), params["temperature"], prior

    def set_columns(self, columns: Columns) -> None:
        self.likelihood.set_columns(columns)

    def fit(self, X: Matrix, y: Ints, sample_weight: Floats | None = None) -> Self:
        sizes = np.bincount(y, sample_weight)
        self.log_prior = np.log(sizes / sizes.sum()) if self.prior else np.zeros(len(sizes))
        self.likelihood.learn(X, y, sample_weight)
        return self

    def predict_proba(self, X: Matrix) -> Floats:
        return softmax(self.log_prior + self.likelihood.evidence(X) / self.temperature)

    def predict_path(
        self,
        X: Matrix,
        y: Ints,
        X_new: Matrix,
        values: Sequence[float],
        sample_weight: Floats | None = None,
    ) -> Floats:
        evidence = self.fit(X, y, sample_weight).likelihood.evidence(X_new)
        return softmax(self.log_prior + evidence / np.array(values)[:, None, None])

    @property
    def coef_(self) -> Floats:
        slopes = self.likelihood.slopes() / self.temperature
        return np.asarray(slopes - slopes.mean(axis=0))


class AdditiveNaiveBayes(NaiveBayes):
    """Naive Bayes for a likelihood in which no column's term depends on the other columns."""

    def contributions(self, X: Matrix) -> tuple[Floats, Floats]:
        return self.log_prior, self.likelihood.terms(X) / self.temperature
