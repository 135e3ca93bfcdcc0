"""The record of a metric. The metrics themselves are plugins."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, fields
from typing import ClassVar

import numpy as np

from automl_core.core.outcome import MetricInfo
from automl_core.core.problems import AutoMLError
from automl_core.core.records import Estimate, TaskName
from automl_core.stats.intervals import for_one_more
from automl_core.stats.predictions import Predictions
from automl_core.tasks import TASKS
from automl_core.tasks.base import PerClass


@dataclass(frozen=True, kw_only=True)
class Metric(MetricInfo):
    """A measure of predictions. It needs one of two functions:

    - `score(actual, predicted)` gives a number, and the interval comes from a bootstrap;
    - `estimate(predictions)` gives the value with its own interval, or None if these rows cannot
      define it.

    Parameters
    ----------
    name, summary, label, plain : str
        Its key; what it measures; how prose writes it; and a few everyday words for it.
    method : str
        How its interval is made, to follow "The interval is".
    greater_is_better, of_positive : bool
        The second says that it refers to the positive one of two classes.
    probabilities : bool
        Whether `score` takes them in place of the predicted classes.
    format : {"digits", "decimals", "percent"}
    question : {"ranking", "risks", "answers", "values", ""}
        What it judges. As the headline, it replaces the usual metric of that question.
    role : {"verdict", "cut_off", "cost", "level", "calibration", ""}
        Where it is told. With "verdict", it answers its question in every run.
    paired : str
        The metric that sets it against the baseline row by row, and so gives its verdict.
    tasks : tuple of str
    default : bool
        Whether runs that do not name it report it.
    selectable : bool
        Whether a search may choose by it. If a useless model could win, it has no baseline either.
    per_class : callable, optional
        Each class's score from its counts. Given this, a search also chooses a threshold.
    proper : bool
        Whether true probabilities score best. If not, a search calibrates them.
    squared : bool
        Whether it orders models as squared error does, which is quicker.
    weighted : bool
        Whether it allows for the rows' weights. `score` is then given them as `sample_weight`, in
        a run that has any, and `estimate` finds them in `predictions.weights`.
    """

    kind: ClassVar[str] = "metric"

    tasks: tuple[TaskName, ...] = ("classification",)
    score: Callable[..., float] | None = None
    probabilities: bool = False
    estimate: Callable[[Predictions], Estimate | None] | None = None
    baseline: Callable[[Predictions], float] | None = None  # by default, the best constant's value
    default: bool = True
    selectable: bool = True
    weighted: bool = False
    per_class: PerClass | None = None
    proper: bool = False
    squared: bool = False

    def __post_init__(self) -> None:
        for holds, what in (
            (isinstance(self.name, str) and self.name, "a name"),
            (callable(self.score) != callable(self.estimate), "one of `score` and `estimate`"),
            (self.tasks and set(self.tasks) <= set(TASKS), f"a tuple of tasks in {tuple(TASKS)}"),
        ):
            if not holds:
                raise AutoMLError(f"The metric {self.name!r} needs {what}.")

    @property
    def info(self) -> MetricInfo:
        values = {field.name: getattr(self, field.name) for field in fields(MetricInfo)}
        if self.score and not self.method:
            values["method"] = "a percentile bootstrap interval"
        return MetricInfo(**values)

    def value(self, predictions: Predictions) -> float | None:
        """The mean over the repeats, or None if these rows cannot define it."""
        if self.score is None:
            found = self._pooled(predictions)
            return found.value if found else None
        given = predictions.probabilities if self.probabilities else predictions.predicted
        weights = predictions.weights
        extra = {} if weights is None else {"sample_weight": weights.copy()}
        values = [self.score(predictions.actual.copy(), repeat.copy(), **extra) for repeat in given]
        value = float(np.mean(values))
        return value if math.isfinite(value) else None

    def evaluate(self, predictions: Predictions) -> Estimate | None:
        """The estimate, widened where folds differ by more than their rows: in time or cut-offs."""
        pooled, sampling, folds = self._pooled(predictions), predictions.sampling, predictions.folds
        of_risks = self.question in ("ranking", "risks") or self.role in ("level", "calibration")
        if pooled is None or not (sampling.ordered or (sampling.cut_off_by_fold and not of_risks)):
            return pooled
        first = (predictions.take(folds[0] == fold, slice(1)) for fold in np.unique(folds[0]))
        values = [value for value in map(self.value, first) if value is not None]
        return for_one_more(pooled, values, sampling.confidence)

    def _pooled(self, predictions: Predictions) -> Estimate | None:
        if self.estimate:
            return self.estimate(predictions)
        return predictions.sampling.bootstrap(
            lambda rows: self.value(predictions.take(rows)), len(predictions.actual)
        )

    def without_features(self, predictions: Predictions) -> float | None:
        """The best that these rows allow with no features."""
        if self.baseline:
            return self.baseline(predictions)
        values = map(self.value, predictions.constants())
        defined = [value for value in values if value is not None]
        return min(defined, key=lambda value: self.sign * value, default=None)
