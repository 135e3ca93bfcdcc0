"""How one run measures predictions: its task, its metrics and its level of confidence."""

import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self, TypeVar

from automl_core.core.problems import AutoMLError, Problem
from automl_core.core.records import Estimate
from automl_core.core.settings import Settings
from automl_core.core.trials import HeldOut
from automl_core.stats.metrics import Metric
from automl_core.stats.predictions import Predictions
from automl_core.tasks import Task

T = TypeVar("T")

FEWEST_EVENTS = 5  # among held-out rows, for any interval to exclude the baseline


@dataclass(frozen=True)
class Scoring:
    task: Task
    metrics: Mapping[str, Metric]  # all that the run reports
    selection: Metric  # what a search chooses by
    headline: Metric  # what the verdict is in
    confidence: float
    cut_off_by_fold: bool = False  # whether each search sets a threshold

    @classmethod
    def choose(
        cls, task: Task, settings: Settings, offered: Mapping[str, Metric], weighted: bool = False
    ) -> Self:
        chosen, of_task = settings.metric, [m for m in offered.values() if task.name in m.tasks]
        if weighted and any(metric.name == chosen and not metric.weighted for metric in of_task):
            raise AutoMLError(f"The metric {chosen} takes no weights.", option="metric")
        suited = {metric.name: metric for metric in of_task if metric.weighted or not weighted}
        usable = [name for name, metric in suited.items() if metric.selectable]
        if chosen is not None and chosen not in usable:
            cause = f"There is no metric {chosen!r}"
            if chosen in offered:
                why = "a useless model could win" if chosen in suited else f"this is {task.name}"
                cause = f"A search cannot optimise {chosen}: {why}"
            raise AutoMLError(f"{cause}. Choose from: {', '.join(usable)}.")
        selection = suited[chosen or task.selection_metric]
        asked = {chosen, selection.paired}
        if suited[task.headline].role == "cost":
            asked |= {name for name, metric in suited.items() if metric.role == "cost"}
        return cls(
            task,
            {name: metric for name, metric in suited.items() if metric.default or name in asked},
            selection,
            suited[chosen or task.headline],
            settings.confidence,
            settings.threshold is not None or selection.per_class is not None,
        )

    def predictions(self, folds: Sequence[HeldOut]) -> Predictions:
        found = Predictions.of(folds, self.task, self.confidence)
        return replace(
            found, sampling=replace(found.sampling, cut_off_by_fold=self.cut_off_by_fold)
        )

    def estimate(self, metric: Metric, predictions: Predictions) -> Estimate | None:
        """A few events that were all easy say nothing of the next, whatever a formula gives."""
        found = metric.evaluate(predictions)
        few = self.task.events(predictions.actual) < FEWEST_EVENTS
        baseline = metric.without_features(predictions) if few and metric.selectable else None
        if found is None or baseline is None:
            return found
        if metric.greater_is_better:
            return replace(found, low=min(found.low, baseline))
        return replace(found, high=max(found.high, baseline))

    def estimates(self, predictions: Predictions) -> dict[str, Estimate]:
        return self._each(lambda metric: self.estimate(metric, predictions))

    def values(self, predictions: Predictions) -> dict[str, float]:
        return self._each(lambda metric: metric.value(predictions))

    def baselines(self, predictions: Predictions) -> dict[str, float]:
        return self._each(lambda m: m.without_features(predictions) if m.selectable else None)

    def problems(self, predictions: Predictions) -> Iterator[Problem]:
        """What the estimates alone would hide."""
        if (events := self.task.events(predictions.actual)) < FEWEST_EVENTS:
            message = (
                f"A verdict needs {FEWEST_EVENTS} events among the scored rows, and they have "
                f"{events}, so every interval is widened to reach the baseline."
            )
            yield Problem.settled("few_events", message)
        yield from self.task.problems(predictions.actual, predictions.predicted)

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
