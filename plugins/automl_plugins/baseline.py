"""The model to beat: the class shares, the mean, or Kaplan-Meier's curve."""

from collections.abc import Callable
from typing import Self

import numpy as np

from automl_core.plugin import Document, Floats, Matrix, Model, Targets, kaplan_meier


class Constant:
    def __init__(self, statistic: Callable[[Targets, Floats | None], object]) -> None:
        self.statistic = statistic

    def fit(self, X: Matrix, y: Targets, sample_weight: Floats | None = None) -> Self:
        self.output = np.asarray(self.statistic(y, sample_weight), dtype=float)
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
        super().__init__(
            lambda y, w: [at := np.unique(y["time"][y["event"]]), kaplan_meier(y, at, w)]
        )

    def predict_risk(self, X: Matrix, times: Floats) -> Floats:
        moments, risks = self.output
        by_then = np.append(0.0, risks)[np.searchsorted(moments, times, "right")]
        return np.tile(by_then, (X.shape[0], 1))


def _shares(y: Targets, weights: Floats | None) -> Floats:
    return np.bincount(y, weights) / len(y)


MODEL = Model(
    name="baseline",
    summary="The majority class, the mean, or Kaplan-Meier's curve",
    prose="a baseline with no features",
    build={
        "classification": lambda params: Constant(_shares),
        "regression": lambda params: Constant(lambda y, w: np.average(y, weights=w)),
        "survival": lambda params: KaplanMeier(),
    },
    tasks=("classification", "regression", "survival"),
    input="values",
    sparse=True,
    weighted=True,
    complexity=0,
    baseline=True,
    keeps_rows=False,
)
