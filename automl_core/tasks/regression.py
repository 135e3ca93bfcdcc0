"""Predicting a number. An output is (rows,) values."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from automl_core.core.arrays import Floats, Ints, Targets, average, quantiles
from automl_core.core.equation import Link
from automl_core.core.records import Document
from automl_core.core.rows import RowInfo
from automl_core.tasks.base import Answers, PerClass, Task

FLOOR = 0.1  # of the least target, which leaves room to extrapolate


@dataclass(frozen=True)
class ValueDecision:
    floor: float | None = None

    def answer(self, output: Floats) -> Answers:
        return output if self.floor is None else np.maximum(output, self.floor), None

    def threshold(self, positive: int) -> None:
        return None

    def rescaling(self, present: Ints) -> tuple[float, float]:
        return 1.0, 0.0

    def link(self, task: Task) -> Link:
        prediction, summary = "score", "The prediction is the score."
        if floored := self.floor is not None:
            prediction = f"max(score, {self.floor!r})"
            summary = f"The prediction is the score, or {self.floor:.6g} if that is more."
        return Link(
            {"score": "prediction"}, {"prediction": prediction}, {}, summary, floored=floored
        )

    def dump(self) -> Document:
        return {"floor": self.floor}


class Regression(Task):
    name = "regression"
    selection_metric = headline_metric = "rmse"
    interval = "range"

    def residuals(self, y: Targets, output: Floats, weights: Floats | None = None) -> Floats:
        return np.asarray(output - y)[:, None]

    def constant_answers(self, y: Targets, weights: Floats | None = None) -> Iterator[Answers]:
        for value in (average(y, weights), *quantiles(y, np.linspace(0, 1, 21), weights)):
            yield np.array([value]), None

    def decide(
        self,
        rows: RowInfo,
        output: Floats,
        per_class: PerClass | None,
        calibrate: bool = False,
        training: Targets | None = None,
    ) -> ValueDecision:
        """A target that was never negative stays so, and one that was always positive too."""
        least = float((rows.y if training is None else training).min())
        return ValueDecision(FLOOR * least if least >= 0 else None)

    def load_decision(self, document: Document) -> ValueDecision:
        return ValueDecision(document["floor"])
