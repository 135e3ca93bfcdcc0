"""Predicting a number. An output is (rows,) values."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from automl_core.core.arrays import Floats, Targets, average, quantiles
from automl_core.core.equation import Link
from automl_core.core.rows import RowInfo
from automl_core.tasks.base import Answers, Decision, PerClass, Task

FLOOR = 0.1  # of the least target, which leaves room to extrapolate


@dataclass(frozen=True)
class ValueDecision(Decision):
    floor: float | None = None

    def answer(self, output: Floats) -> Answers:
        return output if self.floor is None else np.maximum(output, self.floor), None

    def link(self, task: Task) -> Link:
        prediction, summary = self._written("score", "the score")
        floored = self.floor is not None
        return Link({"score": "prediction"}, prediction, {}, summary, floored=floored)

    def log_link(self, ceiling: float) -> Link:
        """The link of a model whose output is exp(score), up to a ceiling."""
        prediction, summary = self._written("amount", "exp(score)")
        return Link(
            scores={"score": "log of the prediction"},
            steps={"amount": f"min(exp(score), {ceiling!r})"},
            columns=prediction,
            summary=f"{summary} It is at most {ceiling:.6g}.",
            ratio="mean ratio",
        )

    def _written(self, name: str, words: str) -> tuple[dict[str, str], str]:
        """A link's columns and summary, from the output's name and its words."""
        if self.floor is None:
            return {"prediction": name}, f"The prediction is {words}."
        summary = f"The prediction is {words}, or {self.floor:.6g} if that is more."
        return {"prediction": f"max({name}, {self.floor!r})"}, summary


class Regression(Task):
    name = "regression"
    decision_type = ValueDecision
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
        slope: float | None = None,
    ) -> ValueDecision:
        """A target that was never negative stays so, and one that was always positive too."""
        least = float((rows.y if training is None else training).min())
        return ValueDecision(FLOOR * least if least >= 0 else None)
