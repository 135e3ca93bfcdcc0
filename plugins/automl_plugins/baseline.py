"""The model to beat: the class shares, the mean, or Kaplan-Meier's curve."""

from collections.abc import Callable
from typing import Self

import numpy as np

from automl_core.plugin import Document, Floats, Matrix, Model, Targets, kaplan_meier


class Constant:
    def __init__(self, statistic: Callable[[Targets], object]) -> None:
        self.statistic = statistic

    def fit(self, X: Matrix, y: Targets) -> Self:
        self.output = np.asarray(self.statistic(y), dtype=float)
        return self

    def predict(self, X: Matrix) -> Floats:
        return np.full((X.shape[0], *self.output.shape), self.output)

    predict_proba = predict

    def dump(self) -> Document:
        return {"output": self.output.tolist()}

    def load(self, document: Document) -> None:
        self.output = np.array(document["output"])


class KaplanMeier(Constant):
    """Kaplan-Meier's curve. Its output holds the event times, and the risk by each."""

    def __init__(self) -> None:
        super().__init__(lambda y: [at := np.unique(y["time"][y["event"]]), kaplan_meier(y, at)])

    def predict_risk(self, X: Matrix, times: Floats) -> Floats:
        moments, risks = self.output
        by_then = np.append(0.0, risks)[np.searchsorted(moments, times, "right")]
        return np.tile(by_then, (X.shape[0], 1))


def _shares(y: Targets) -> Floats:
    return np.bincount(y) / len(y)


MODEL = Model(
    name="baseline",
    summary="The majority class, the mean, or Kaplan-Meier's curve",
    prose="a baseline with no features",
    build={
        "classification": lambda params: Constant(_shares),
        "regression": lambda params: Constant(np.mean),
        "survival": lambda params: KaplanMeier(),
    },
    tasks=("classification", "regression", "survival"),
    input="values",
    sparse=True,
    complexity=0,
    baseline=True,
    keeps_rows=False,
)
