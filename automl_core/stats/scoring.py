"""How one run measures predictions: its task, its metrics and its level of confidence."""

import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Self, TypeVar

from automl_core.errors import AutoMLError
from automl_core.records import Estimate, HeldOut
from automl_core.settings import Settings
from automl_core.stats.metrics import Metric
from automl_core.stats.predictions import Predictions
from automl_core.tasks import Task

T = TypeVar("T")


@dataclass(frozen=True)
class Scoring:
    task: Task
    metrics: Mapping[str, Metric]  # all that the run reports
    selection: Metric  # what a search chooses by
    headline: Metric  # what the verdict is in
    confidence: float

    @classmethod
    def choose(cls, task: Task, settings: Settings, offered: Mapping[str, Metric]) -> Self:
        suited = {name: metric for name, metric in offered.items() if task.name in metric.tasks}
        usable, chosen = [n for n, metric in suited.items() if metric.selectable], settings.metric
        if chosen is not None and chosen not in usable:
            why = "a useless model could win" if chosen in suited else f"this is {task.name}"
            refusal = f"A search cannot optimise {chosen}: {why}"
            cause = refusal if chosen in offered else f"There is no metric {chosen!r}"
            raise AutoMLError(f"{cause}. Choose from: {', '.join(usable)}.")
        return cls(
            task,
            {name: metric for name, metric in suited.items() if metric.default or name == chosen},
            suited[chosen or task.selection_metric],
            suited[chosen or task.headline_metric],
            settings.confidence,
        )

    def predictions(self, folds: Sequence[HeldOut]) -> Predictions:
        return Predictions.of(folds, self.task, self.confidence)

    def estimates(self, predictions: Predictions) -> dict[str, Estimate]:
        return self._each(lambda metric: metric.evaluate(predictions))

    def values(self, predictions: Predictions) -> dict[str, float]:
        return self._each(lambda metric: metric.value(predictions))

    def baselines(self, predictions: Predictions) -> dict[str, float]:
        return self._each(lambda m: m.without_features(predictions) if m.selectable else None)

    def _each(self, measure: Callable[[Metric], T | None]) -> dict[str, T]:
        """Leaves out what the rows cannot define. A metric that fails costs only itself."""
        found = {}
        for name, metric in self.metrics.items():
            try:
                if (result := measure(metric)) is not None:
                    found[name] = result
            except (Exception, SystemExit) as error:
                warnings.warn(f"The metric {name!r} failed: {error!r}.", stacklevel=1)
        return found
