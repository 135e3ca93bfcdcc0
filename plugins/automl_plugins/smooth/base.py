"""What the network and the learned kernel share: a target as columns, and scores as predictions."""

import numpy as np

from automl_core.plugin import Floats, Params, Targets
from automl_plugins.numerics import mean_and_sd, membership, probabilities
from automl_plugins.seeding import Seeded

BATCH = 2000  # rows that are scored at once


class Smooth(Seeded):
    """A model of (rows, outputs) scores: log odds, or the standardised target of a regression."""

    def __init__(self, params: Params, classifying: bool) -> None:
        super().__init__(params)
        self.classifying, self.scale = classifying, [0.0, 1.0]

    def predict(self, X: Floats) -> Floats:
        batches = np.split(X, range(BATCH, len(X), BATCH))
        return self._output(np.concatenate([self._scores(batch) for batch in batches]))

    predict_proba = predict

    def _targets(self, y: Targets, weights: Floats) -> Floats:
        """Return (rows, outputs) indicators, only the second of two, or standardised values."""
        if self.classifying:
            return membership(y)[1 if y.max() == 1 else 0 :].T
        mean, sd = self.scale = list(mean_and_sd(y, weights))
        return np.asarray((y[:, None] - mean) / sd)

    def _output(self, scores: Floats) -> Floats:
        mean, sd = self.scale
        return probabilities(scores) if self.classifying else mean + sd * scores[:, 0]

    def _scores(self, X: Floats) -> Floats:
        raise NotImplementedError
