"""What the network and the learned kernel share: a target as columns."""

import numpy as np

from automl_core.plugin import Floats, Targets
from automl_plugins.linear.score_model import ScoreModel
from automl_plugins.numerics import mean_and_sd, membership, probabilities


class Smooth(ScoreModel):
    scale = (0.0, 1.0)  # the mean and standard deviation of a regression's target

    def _targets(self, y: Targets, weights: Floats) -> Floats:
        """Return (rows, outputs) indicators, only the second of two, or standardised values."""
        if self.classifying:
            marks = membership(y).T
            return marks[:, 1:] if y.max() == 1 else marks
        mean, sd = self.scale = mean_and_sd(y, weights)
        return np.asarray((y[:, None] - mean) / sd)

    def _output(self, scores: Floats) -> Floats:
        mean, sd = self.scale
        return probabilities(scores) if self.classifying else mean + sd * scores[:, 0]
