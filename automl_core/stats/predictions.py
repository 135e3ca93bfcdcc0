"""Held-out predictions, lined up so that each row of the table is one column."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from automl_core.core.arrays import Floats, Ints, Targets
from automl_core.core.rows import RowInfo
from automl_core.core.trials import HeldOut
from automl_core.stats.intervals import Sampling
from automl_core.tasks.base import Answers, Task


@dataclass(frozen=True, eq=False)
class Predictions:
    """What a metric is computed from.

    Attributes
    ----------
    actual : array of shape (rows,)
    predicted, folds : arrays of shape (repeats, rows)
    probabilities : array of shape (repeats, rows, classes or times)
        It is empty for regression.
    task : Task
    sampling : Sampling
        It makes intervals that allow for the folds, groups and weights.
    """

    actual: Targets
    predicted: Targets
    probabilities: Floats
    folds: Ints
    task: Task
    sampling: Sampling

    @property
    def weights(self) -> Floats | None:
        """(rows,) if the run has any."""
        return self.sampling.weights

    @property
    def classes(self) -> int:
        return len(self.task.classes)

    @property
    def positive(self) -> int:
        return self.task.positive

    @property
    def times(self) -> tuple[float, ...]:
        """Those of a survival run's risks. The last is the horizon."""
        return self.task.times

    @classmethod
    def single(
        cls, info: RowInfo, answers: Answers, folds: Ints, task: Task, sampling: Sampling
    ) -> Predictions:
        """One repeat. The rows' groups and weights join the `sampling`."""
        predicted, probabilities = answers
        stacked = np.empty((1, len(info), 0)) if probabilities is None else probabilities[None]
        return cls(info.y, predicted[None], stacked, folds[None], task, sampling.over(info))

    @classmethod
    def unsplit(cls, info: RowInfo, answers: Answers, task: Task) -> Predictions:
        """One repeat of one fold, for a metric's value and not its interval."""
        return cls.single(info, answers, np.zeros(len(info), np.intp), task, Sampling(0.95))

    @classmethod
    def of(cls, folds: Sequence[HeldOut], task: Task, confidence: float) -> Predictions:
        """A single fold is a holdout: independent of the model that it scores.

        Where rows were held out unequally often, each keeps its first predictions, as many as
        every row has.
        """
        ordered = sorted(folds, key=lambda fold: (fold.repeat, fold.fold))
        rows = np.concatenate([fold.rows for fold in ordered])
        by_row = np.argsort(rows, kind="stable")
        _, first, counts = np.unique(rows[by_row], return_index=True, return_counts=True)
        layers = by_row[first + np.arange(counts.min())[:, None]]

        def stacked(field: str) -> np.ndarray:
            return np.asarray(np.concatenate([getattr(fold, field) for fold in ordered])[layers])

        numbers = np.repeat(np.arange(len(ordered)), [len(fold.rows) for fold in ordered])[layers]
        info = RowInfo.joined([fold.info for fold in ordered]).take(layers[0])
        sampling = Sampling(
            confidence, independent=len(folds) == 1, ordered=info.order is not None, reported=True
        )
        absent = folds[0].probabilities is None
        return cls(
            info.y,
            stacked("predicted"),
            np.empty((*layers.shape, 0)) if absent else stacked("probabilities"),
            np.stack([np.unique(repeat, return_inverse=True)[1] for repeat in numbers]),
            task,
            sampling.over(info),
        )

    def take(self, rows: np.ndarray, repeats: slice = slice(None)) -> Predictions:
        """Some rows, by position or by mask."""
        return replace(
            self,
            actual=self.actual[rows],
            predicted=self.predicted[repeats, rows],
            probabilities=self.probabilities[repeats, rows],
            folds=self.folds[repeats, rows],
            sampling=self.sampling.where(rows),
        )

    def squared_errors(self) -> Floats:
        """(repeats, rows) of the probabilities: each row's part in the Brier score."""
        each = (self.task.squared_errors(self.actual, p, self.weights) for p in self.probabilities)
        return np.stack(list(each))

    def constants(self) -> Iterator[Predictions]:
        """These rows under answers that use no feature. The first has the least squared error."""
        for answer, shares in self.task.constant_answers(self.actual, self.weights):
            predicted = np.broadcast_to(answer, (1, len(self.actual)))
            probabilities = self.probabilities[:1]
            if shares is not None:
                probabilities = np.broadcast_to(shares, (*predicted.shape, shares.shape[1]))
            yield replace(
                self, predicted=predicted, probabilities=probabilities, folds=self.folds[:1]
            )
