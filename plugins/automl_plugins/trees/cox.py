"""Boosting of Cox's partial likelihood."""

from collections.abc import Iterator, Sequence
from typing import Self

import numpy as np

from automl_core.plugin import Document, Floats, Targets
from automl_plugins.linear.cox import BaselineHazard, PartialLikelihood
from automl_plugins.trees.boosting import Boosted


class BoostedCox(Boosted):
    """Boosted Cox regression. Its baseline hazard scores the training rows as if they were new."""

    def fit(self, X: Floats, y: Targets, sample_weight: Floats | None = None) -> Self:
        super().fit(X, y, sample_weight)
        self.baseline = BaselineHazard.fit(self._loss(y, sample_weight), self._predict(X))
        return self

    def predict_risk(self, X: Floats, times: Floats) -> Floats:
        return self.baseline.risks(self._predict(X), times)

    def predict_path(  # type: ignore[override]
        self,
        X: Floats,
        y: Targets,
        X_new: Floats,
        values: Sequence[float],
        times: Floats,
        sample_weight: Floats | None = None,
    ) -> Iterator[Floats]:
        loss = self._loss(y, sample_weight)
        for scores in super().predict_path(X, y, np.vstack([X, X_new]), values, sample_weight):
            yield BaselineHazard.fit(loss, scores[: len(X)]).risks(scores[len(X) :], times)

    def dump(self) -> Document:
        return {**super().dump(), "baseline": self.baseline.dump()}

    def load(self, document: Document) -> None:
        super().load(document)
        self.baseline = BaselineHazard.load(document["baseline"])

    def _loss(self, y: Targets, weights: Floats | None) -> PartialLikelihood:
        return PartialLikelihood(y, weights)

    def _output(self, scores: Floats) -> Floats:
        return scores[:, 0]
