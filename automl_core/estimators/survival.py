"""The estimator for times to an event."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from automl_core.core.arrays import Floats, Targets, outcomes
from automl_core.core.options import ReadOptions
from automl_core.core.problems import AutoMLError
from automl_core.core.recipe import Kind, Recipe
from automl_core.core.rows import RowInfo
from automl_core.estimators.base import AutoEstimator
from automl_core.estimators.given import complete
from automl_core.io.columns.events import event_labels, event_words
from automl_core.io.columns.numbers import NumberReader
from automl_core.io.frames import as_pandas, frame_grid, in_days
from automl_core.plugin.registry import Registry
from automl_core.stats.intervals import Sampling
from automl_core.stats.metrics import Metric
from automl_core.stats.predictions import Predictions


class AutoSurvival(AutoEstimator):
    """Searches for a model of the time to an event, and estimates its concordance on new rows.

    It has the options and results of `AutoClassifier`. `y` is scikit-survival's structured array,
    or two columns in either order: the time, and the event as 0 and 1, as truth values, or as two
    labels of which `positive` names the event. Durations count in days. `horizon_` is the time
    that `predict` is for.
    """

    @property
    def horizon_(self) -> float:
        return float(self._predictor.task.times[-1])

    def predict(self, X: Any) -> Floats:
        """(rows,) the risk of the event by the horizon."""
        return self._answers(X)[0]

    def predict_risk(self, X: Any, times: Sequence[float]) -> Floats:
        """(rows, times) the risk of the event by each time."""
        table = self._table(X)
        return np.asarray(self._predictor.risks(table, np.ravel(times).tolist()))

    def score(self, X: Any, y: Any) -> float:
        """Harrell's concordance, or NaN if no two rows can be compared."""
        answers, actual = self._answers(X), self._checked_target(y)
        folds, task = np.zeros(len(actual), dtype=np.intp), self._predictor.task
        predictions = Predictions.single(
            RowInfo(actual), answers, folds, task, Sampling(self.confidence)
        )
        value = Registry.load().find(Metric, task.headline_metric).value(predictions)
        return np.nan if value is None else value

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags

    def _checked_target(self, y: Any) -> Targets:
        return self._read(y)[0]

    def _with_labels(self, recipe: Recipe, y: Any) -> Recipe:
        """With y's columns as a file's, so that a file can be scored."""
        event, time = _columns(y)
        roles: dict[str, Kind] = {str(time.name): "target", str(event.name): "event"}
        named = (
            recipe.header and isinstance(time.name, str) and len(roles.keys() - recipe.kinds) == 2
        )
        return replace(
            recipe, kinds={**recipe.kinds, **(roles if named else {})}, events=self._read(y)[1]
        )

    def _target_name(self, y: Any) -> str:
        name = _columns(y)[1].name
        return name if isinstance(name, str) else "y"

    def _read(self, y: Any) -> tuple[Targets, tuple[str, ...]]:
        """The outcomes, and how the event and censoring are spelt."""
        event, time = _columns(y)
        complete(event, "y")
        try:
            times = np.asarray(in_days(complete(time, "y")), dtype=float)
        except ValueError as error:
            raise AutoMLError(f"One column of y must hold times, as numbers. {error}") from error
        if (times < 0).any():
            raise AutoMLError(f"A time to an event cannot be negative, and y has {times.min():g}.")
        words = event_words(NumberReader(frame_grid(event.to_frame("y")), ReadOptions()), 0)
        labels = event_labels("y", words, None if self.positive is None else str(self.positive))
        return outcomes([word == labels[0] for word in words], times), labels

    def _target(self, y: Targets, declared: bool) -> tuple[Targets, tuple[str, ...]]:
        return y, ()


def _columns(y: Any) -> list[pd.Series]:
    """The event, then the time."""
    frame = pd.DataFrame(as_pandas(y)).infer_objects()
    if frame.shape[1] != 2:
        raise AutoMLError(
            f"y needs two columns, the event and the time, and it has {frame.shape[1]}."
        )
    return sorted((frame.iloc[:, j] for j in range(2)), key=_likeness_to_times)


def _likeness_to_times(column: pd.Series) -> tuple[bool, int]:
    """Times are numbers or durations, and have more values than the event."""
    return column.dtype.kind in "iufm", column.nunique()
