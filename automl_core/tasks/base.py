"""What every task supplies.

A model's **output** is what it gives for some rows: probabilities, values or risks. A `Decision`
turns it into **answers**: a prediction for each row, and the probabilities if there are any.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import ClassVar, Literal, Self, TypeAlias

import numpy as np

from automl_core.core.arrays import Floats, Ints, Targets, average
from automl_core.core.documents import from_whole_document, to_document
from automl_core.core.equation import Link
from automl_core.core.problems import AutoMLError, Problem
from automl_core.core.records import Document, TaskName
from automl_core.core.rows import RowInfo
from automl_core.core.settings import Settings

Answers: TypeAlias = tuple[Targets, Floats | None]
PerClass: TypeAlias = Callable[[np.ndarray, np.ndarray, np.ndarray], Floats]
"""Each class's score, from its counts of right answers, of rows, and of answers that name it."""


TWO_CLASSES = "It needs a target with exactly two classes. Leave it out."


class Decision(ABC):
    """The last step of a model, learned from its inner held-out predictions."""

    @abstractmethod
    def answer(self, output: Floats) -> Answers: ...

    def threshold(self, positive: int) -> float | None:
        """The probability above which the positive one of two classes is the answer."""
        return None

    def rescaling(self, present: Ints) -> tuple[float, Floats | float]:
        """The slope and offsets by which it changes a linear model's scores."""
        return 1.0, 0.0

    @abstractmethod
    def link(self, task: Task) -> Link:
        """How those changed scores become the answers."""

    def dump(self) -> Document:
        """Its part of a stored model."""
        return to_document(self)

    @classmethod
    def load(cls, model: Document) -> Self:
        return from_whole_document(cls, model)


@dataclass(frozen=True)
class Task(ABC):
    name: ClassVar[TaskName]
    decision_type: ClassVar[type[Decision]]
    selection_metric: ClassVar[str]  # what a search chooses by, by default
    headline_metric: ClassVar[str]  # what the verdict is in, by default
    method: ClassVar[str] = "predict"  # the estimator's method that gives its output
    probabilistic: ClassVar[bool] = False  # whether its output can be calibrated
    interval: ClassVar[Literal["range", "set"] | None] = None  # the form of one row's interval

    classes: tuple[str, ...] = ()
    positive: int = 1
    times: tuple[float, ...] = ()  # of an output's risks

    @classmethod
    def of(cls, classes: tuple[str, ...], settings: Settings) -> Self:
        return cls()

    @classmethod
    def resolve(cls, settings: Settings, y: Targets, classes: tuple[str, ...]) -> Settings:
        """Fills in the task's own options, and refuses those that mean nothing for it."""
        if settings.positive is not None:
            raise AutoMLError(TWO_CLASSES, option="positive")
        if settings.horizon is not None:
            raise AutoMLError(
                f"It needs a time to an event, and this is {cls.name}. Leave it out.",
                option="horizon",
            )
        return settings

    def for_target(self, y: Targets, weights: Floats | None = None) -> Self:
        """This task with the headline that suits this target."""
        return self

    @property
    def headline(self) -> str:
        """What this run's verdict is in, unless the user names a metric."""
        return self.headline_metric

    @property
    def arguments(self) -> tuple[Floats, ...]:
        """What an estimator is told, after the usual arguments, when it is asked to predict."""
        return (np.array(self.times),) if self.times else ()

    def at_times(self, times: Sequence[float], decision: Decision) -> Self:
        """The task whose output starts with the risks by these times."""
        raise AutoMLError(f"It needs a survival model, and this is {self.name}.", option="horizon")

    def strata(self, y: Targets) -> Ints | None:
        """(rows,) codes that every fold should have its share of."""
        return None

    def events(self, y: Targets) -> int:
        """How many of these rows can show that a model is better than none."""
        return len(y)

    def cases(self, y: Targets) -> int | None:
        """How many of these rows had the event or the positive class, if there is such a thing."""
        return None

    def problems(self, y: Targets, predicted: Targets) -> Iterator[Problem]:
        """Warnings about (repeats, rows) held-out predictions."""
        yield from ()

    def for_fitting(self, y: Targets) -> tuple[Ints, Targets]:
        """The classes that these rows have, and the target as an estimator takes it."""
        return np.empty(0, dtype=np.intp), y.copy()

    def row_shape(self, present: Ints) -> tuple[int, ...]:
        """Of an estimator's output for one row."""
        return ()

    def widen(self, output: Floats, present: Ints) -> Floats:
        """An estimator's output in the form that all of a run's models share."""
        return output

    def check_output(self, output: Floats) -> Floats:
        if not np.isfinite(output).all():
            raise AutoMLError("The predictions hold NaN or infinity.")
        return output

    def to_scores(self, output: Floats) -> Floats:
        """(rows, scores) an estimator's output, on the scale where a linear model is linear."""
        return output[:, None]

    def from_scores(self, scores: Floats) -> Floats:
        return scores[:, 0]

    def labels(self, values: Targets) -> list[object]:
        """Targets or predictions as the user would write them."""
        return list(values.tolist())

    @abstractmethod
    def residuals(self, y: Targets, output: Floats, weights: Floats | None = None) -> Floats:
        """(rows, n) differences whose squares add up to each row's squared error.

        They are not multiplied by the rows' weights, which only a censoring curve needs.
        """

    def squared_errors(self, y: Targets, output: Floats, weights: Floats | None = None) -> Floats:
        """(rows,) a smooth and proper loss: the Brier score, or the squared error."""
        residuals = self.residuals(y, output, weights)
        return np.asarray(np.einsum("ik,ik->i", residuals, residuals))

    def squared_error(self, rows: RowInfo, output: Floats) -> float:
        """The mean of the rows' squared errors."""
        return average(self.squared_errors(rows.y, output, rows.weights), rows.weights)

    def constant_output(self, rows: RowInfo) -> Floats:
        """For each row, the output that has the least squared error with no feature."""
        predicted, probabilities = next(self.constant_answers(rows.y, rows.weights))
        return np.repeat(predicted if probabilities is None else probabilities, len(rows), axis=0)

    @abstractmethod
    def constant_answers(self, y: Targets, weights: Floats | None = None) -> Iterator[Answers]:
        """Answers for one row that use no feature. A metric's baseline is the best of them.

        The first has the least squared error.
        """

    @abstractmethod
    def decide(
        self,
        rows: RowInfo,
        output: Floats,
        per_class: PerClass | None,
        calibrate: bool = False,
        training: Targets | None = None,
        slope: float | None = None,
    ) -> Decision:
        """The decision that suits these held-out outputs.

        `training` is the whole target, if only some rows were held out. A calibration keeps any
        `slope` that is given, and learns only its offsets.
        """
