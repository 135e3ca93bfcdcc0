"""The model to beat: the class shares, the mean, or Kaplan-Meier's curve."""

from typing import Self

import numpy as np

from automl_core.plugin import Floats, Matrix, Model, Targets, kaplan_meier
from automl_plugins.base import EVERY_TASK, Estimator, by_task


class Baseline(Estimator):
    """For survival, `output` holds the event times, and the risk by each."""

    STATE = ("output",)

    def fit(self, X: Matrix, y: Targets, sample_weight: Floats | None = None) -> Self:
        if self.task == "survival":
            moments = np.unique(y["time"][y["event"]])
            self.output = np.stack([moments, kaplan_meier(y, moments, sample_weight)])
        elif self.classifying:
            self.output = np.bincount(y, sample_weight) / len(y)
        else:
            self.output = np.average(y, weights=sample_weight)
        return self

    def predict(self, X: Matrix) -> Floats:
        return np.full((X.shape[0], *np.shape(self.output)), self.output)

    predict_proba = predict

    def predict_risk(self, X: Matrix, times: Floats) -> Floats:
        moments, risks = self.output
        by_then = np.append(0.0, risks)[np.searchsorted(moments, times, "right")]
        return np.tile(by_then, (X.shape[0], 1))


MODEL = Model(
    name="baseline",
    summary="The majority class, the mean, or Kaplan-Meier's curve",
    prose="a baseline with no features",
    build=by_task(Baseline),
    tasks=EVERY_TASK,
    input="values",
    sparse=True,
    weighted=True,
    complexity=0,
    baseline=True,
    keeps_rows=False,
)
