"""Intervals for one row, from the outer folds' held-out predictions (cross-conformal).

Each held-out prediction gets a score for how wrong it was. A new row's interval holds every
answer whose score would be no worse than the level's quantile of those. Each class has a quantile
of its own rows: one for all would cover the common class, and leave a rare one out.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from automl_core.core.arrays import Floats, Ints, Targets
from automl_core.core.problems import AutoMLError, listed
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
    """The quantiles of the held-out scores, for each level from 1 / STEPS as far as rows reach."""

    rows: int  # how many were held out
    cuts: Sequence[Sequence[float]]  # of each class, or one sequence for all rows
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
        units, size = rows if info.groups is None else info.groups, len(np.unique(rows))
        weights = np.ones(len(rows)) if info.weights is None else info.weights
        if task.interval == "set":
            scores = 1 - joined("probabilities")[np.arange(len(actual)), actual]
            classes = (actual == code for code in range(len(task.classes)))
            each = [_cuts(scores[at], units[at], rows[at], weights[at]) for at in classes]
            return cls(size, each)
        errors = np.abs(actual - predicted)
        knots, scales = _scale(predicted, errors, size)
        cuts = _cuts(errors / np.interp(predicted, knots, scales), units, rows, weights)
        return cls(size, [cuts], knots.tolist(), scales.tolist())

    def columns(
        self, level: float, answers: Answers, task: Task, decision: Decision
    ) -> dict[str, Targets]:
        """`low` and `high`, or each row's `set` of labels, the likeliest first.

        A set always holds the predicted class, and any class with too few rows to rule it out.
        """
        (predicted, probabilities), cuts = answers, self._cuts_at(level)
        if task.interval == "range":
            margin = cuts * np.interp(predicted, self.knots, self.scales)
            low, high = (decision.answer(predicted + way * margin)[0] for way in (-1, 1))
            return {"low": low, "high": high}
        assert probabilities is not None
        inside = 1 - probabilities <= cuts
        inside[np.arange(len(inside)), predicted] = True
        ranked = zip(np.argsort(-probabilities, axis=1, kind="stable"), inside, strict=True)
        sets = (tuple(task.labels(order[held[order]])) for order, held in ranked)
        return {"set": np.fromiter(sets, object, len(inside))}

    def meaning(self, level: float, task: Task) -> str:
        """What the intervals at this level promise."""
        rows = "rows of each class" if len(self.cuts) > 1 else "rows"
        scarce = [repr(task.classes[at]) for at in np.flatnonzero(np.isinf(self._cuts_at(level)))]
        promise = (
            f"Over many new {rows} like the training rows, {level * 100:g}% or more should have "
            f"the truth in their {'set' if task.classes else 'interval'}. That is an average, and "
            "no promise for any one row."
        )
        if scarce:
            promise += f" Every set holds {listed(scarce)}: "
            promise += "too few rows were held out to rule that out."
        return promise

    def _cuts_at(self, level: float) -> Floats:
        if not 0 < level < 1:
            raise AutoMLError(f"An interval's level is between 0 and 1, as 0.9, not {level:g}.")
        step, most = max(math.ceil(round(level * STEPS, 6)), 1), max(map(len, self.cuts))
        if step > most:
            raise AutoMLError(
                f"The run's {self.rows:,} held-out rows support intervals up to the level "
                f"{most / STEPS:g}. Ask for that or less."
            )
        return np.array([cuts[step - 1] if step <= len(cuts) else np.inf for cuts in self.cuts])


def no_intervals(task: Task) -> AutoMLError:
    if not task.interval:
        return AutoMLError(f"A {task.name} model has no interval for one row.", option="interval")
    return AutoMLError(
        "An interval comes from the errors on the outer folds' held-out rows, and this model has "
        "none. Search again with outer folds. If its run had them, export it again."
    )


def _cuts(scores: Floats, units: Ints, rows: Ints, weights: Floats) -> list[float]:
    """The ⌈(n + 1) × level⌉-th smallest score of n rows, for each level.

    A unit weighs the mean of its rows' weights, and n is Kish's effective number of rows.
    """
    if not len(scores):
        return []
    _, unit, counts = np.unique(units, return_inverse=True, return_counts=True)
    order, once = np.argsort(scores), weights[np.unique(rows, return_index=True)[1]]
    size = int(once.sum() ** 2 / (once @ once) + 1e-6)
    ranks = np.cumsum((weights / counts[unit])[order])
    wanted = np.ceil((size + 1) * np.arange(1, STEPS) / STEPS)
    places = np.searchsorted(ranks * size / ranks[-1], wanted[wanted <= size] - 1e-6)
    return list(scores[order][places].tolist())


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
