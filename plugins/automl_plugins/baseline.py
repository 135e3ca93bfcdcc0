"""The model to beat: the class shares, or the mean."""

from collections.abc import Callable
from typing import Self

import numpy as np

from automl_core.plugin import Document, Floats, Matrix, Model, Targets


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


def _shares(y: Targets) -> Floats:
    return np.bincount(y) / len(y)


MODEL = Model(
    name="baseline",
    summary="The majority class, or the mean",
    build={
        "classification": lambda params: Constant(_shares),
        "regression": lambda params: Constant(np.mean),
    },
    tasks=("classification", "regression"),
    input="values",
    sparse=True,
    complexity=0,
    baseline=True,
)
