"""Predicting a number. An output is (rows,) values."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from automl_core.arrays import Floats, Targets
from automl_core.records import Document
from automl_core.tasks.base import Answers, PerClass, Task


@dataclass(frozen=True)
class ValueDecision:
    def answer(self, output: Floats) -> Answers:
        return output, None

    def threshold(self, positive: int) -> None:
        return None

    def dump(self) -> Document:
        return {"decision": None}


class Regression(Task):
    name = "regression"
    selection_metric = headline_metric = "rmse"

    def residuals(self, y: Targets, output: Floats) -> Floats:
        return np.asarray(output - y)[:, None]

    def constant_answers(self, y: Targets) -> Iterator[Answers]:
        for value in (y.mean(), *np.quantile(y, np.linspace(0, 1, 21))):
            yield np.array([value]), None

    def decide(self, y: Targets, output: Floats, per_class: PerClass | None) -> ValueDecision:
        return ValueDecision()

    def load_decision(self, document: Document) -> ValueDecision:
        return ValueDecision()
