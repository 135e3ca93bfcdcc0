"""Intervals for one row, from the outer folds' held-out predictions (cross-conformal).

Each held-out prediction gets a score for how wrong it was. A new row's interval holds every
answer whose score would be no worse than the level's quantile of those.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass

import numpy as np

from automl_core.core.arrays import Floats, Targets
from automl_core.core.problems import AutoMLError
from automl_core.core.records import Document
from automl_core.core.rows import RowInfo
from automl_core.core.trials import HeldOut
from automl_core.tasks import Decision, Task
from automl_core.tasks.base import Answers

STEPS = 1000  # levels are rounded up to this many steps, so that no row's own score is needed
KNOT_ROWS = 50  # rows behind each knot of the scale
MOST_KNOTS = 10
LEAST_SCALE = 0.05  # of the mean error, so that rows which were all right give no empty interval


@dataclass(frozen=True)
class Conformal:
    rows: int  # how many were held out
    cuts: Sequence[float]  # the quantile for each level from 1 / STEPS, as far as the rows reach
    knots: Sequence[float] = ()  # a regression's predictions
    scales: Sequence[float] = ()  # and the usual size of the error at each

    @classmethod
    def fit(cls, folds: Sequence[HeldOut], task: Task) -> Conformal | None:
        """None without folds, or for a task that has no intervals."""
        if not (folds and task.interval):
            return None

        def joined(field: str) -> np.ndarray:
            return np.concatenate([getattr(fold, field) for fold in folds])

        actual, predicted, rows = joined("actual"), joined("predicted"), joined("rows")
        info = RowInfo.joined([fold.info for fold in folds])
        units = rows if info.groups is None else info.groups
        _, unit, counts = np.unique(units, return_inverse=True, return_counts=True)
        weights, size = 1 / counts[unit], len(np.unique(rows))
        if task.interval == "set":
            scores = 1 - joined("probabilities")[np.arange(len(actual)), actual]
            return cls(size, _cuts(scores, weights, size))
        errors = np.abs(actual - predicted)
        knots, scales = _scale(predicted, errors, size)
        cuts = _cuts(errors / np.interp(predicted, knots, scales), weights, size)
        return cls(size, cuts, knots.tolist(), scales.tolist())

    def dump(self) -> Document:
        return asdict(self)

    def columns(
        self, level: float, answers: Answers, task: Task, decision: Decision
    ) -> dict[str, Targets]:
        """`low` and `high`, or each row's `set` of labels, the likeliest first and never empty."""
        (predicted, probabilities), cut = answers, self._cut(level)
        if task.interval == "range":
            margin = cut * np.interp(predicted, self.knots, self.scales)
            low, high = (decision.answer(predicted + way * margin)[0] for way in (-1, 1))
            return {"low": low, "high": high}
        assert probabilities is not None
        sizes = np.maximum((1 - probabilities <= cut).sum(axis=1), 1)
        ranked = np.argsort(-probabilities, axis=1, kind="stable")
        sets = (tuple(task.labels(own[:size])) for own, size in zip(ranked, sizes, strict=True))
        return {"set": np.fromiter(sets, object, len(sizes))}

    def _cut(self, level: float) -> float:
        if not 0 < level < 1:
            raise AutoMLError(f"An interval's level is between 0 and 1, as 0.9, not {level:g}.")
        step = max(math.ceil(round(level * STEPS, 6)), 1)
        if step > len(self.cuts):
            raise AutoMLError(
                f"The run's {self.rows:,} held-out rows support intervals up to the level "
                f"{len(self.cuts) / STEPS:g}. Ask for that or less."
            )
        return self.cuts[step - 1]


def no_intervals(task: Task) -> AutoMLError:
    if not task.interval:
        return AutoMLError(f"A {task.name} model has no interval for one row.", option="interval")
    return AutoMLError(
        "An interval comes from the errors on the outer folds' held-out rows, and this model has "
        "none. Search again with outer folds, or export again if it is a file from 0.1.0."
    )


def _cuts(scores: Floats, weights: Floats, rows: int) -> list[float]:
    """With equal weights, the ⌈(rows + 1) × level⌉-th smallest score for each level."""
    order = np.argsort(scores)
    ranks = np.cumsum(weights[order]) * (rows / weights.sum())
    wanted = -(-(rows + 1) * np.arange(1, STEPS) // STEPS)
    return list(scores[order][np.searchsorted(ranks, wanted[wanted <= rows] - 1e-6)].tolist())


def _scale(predicted: Floats, errors: Floats, rows: int) -> tuple[Floats, Floats]:
    """The mean error near each of some quantiles of the predictions, with triangular weights."""
    count = int(np.clip(rows // KNOT_ROWS, 1, MOST_KNOTS))
    ordered = np.sort(predicted)
    ranks = sum(np.searchsorted(ordered, predicted, side) for side in ("left", "right"))
    places, centres = ranks / (2 * len(errors)) * count, np.arange(count) + 0.5
    near = np.maximum(1 - np.abs(places - centres[:, None]), 0)
    near = near[near.any(axis=1)]
    near /= near.sum(axis=1, keepdims=True)
    knots, first = np.unique(near @ predicted, return_index=True)
    return knots, np.maximum((near @ errors)[first], LEAST_SCALE * errors.mean() or 1.0)
