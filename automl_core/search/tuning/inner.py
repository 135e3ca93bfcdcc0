"""The inner folds of one search: what a candidate scores on rows that it was not fitted to."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from automl_core.arrays import Floats
from automl_core.data.table import Dataset
from automl_core.plugin.calls import checked_values
from automl_core.records import Candidate, Estimate, Settings
from automl_core.search.space import Space
from automl_core.search.splits import cross_validation, sample, units
from automl_core.search.tuning.cache import Cache
from automl_core.search.tuning.workbench import Workbench
from automl_core.stats.decision import choose_weights, decide
from automl_core.stats.intervals import Sample
from automl_core.stats.metrics import METRICS, selection_metric, squared_errors
from automl_core.stats.panel import Panel, positive_class

GAIN = 0.001  # the share of a loss that counts as a gain
MOVE = 0.02  # the share of a loss that counts as a clear move
TIE_BREAK = 1e-6  # the weight of squared error beside a metric that moves in steps
FEWEST_SAMPLED_GROUPS = 20


@dataclass(frozen=True, eq=False)
class Walk:
    """A candidate at each value of its model's path, as far as that paid."""

    steps: list[Candidate]
    outputs: list[Floats]
    losses: list[float]

    @property
    def nbytes(self) -> int:
        return sum(output.nbytes for output in self.outputs)

    @property
    def best(self) -> Candidate:
        return self.steps[int(np.argmin(self.losses))]


class InnerFolds:
    def __init__(self, train: Dataset, space: Space, settings: Settings, seed: int) -> None:
        self.data = _within(train, settings.search_rows or len(train), seed)
        self.metric = selection_metric(settings.metric, train.task)
        self._space, self._settings, self._cache = space, settings, Cache()
        self.workbench = partial(
            Workbench, space=space, settings=settings, seed=seed, cache=self._cache
        )
        splits = cross_validation(self.data, settings.inner or 5, seed)
        self._benches = [self.workbench(self.data.take(rows)) for rows, _ in splits]
        self._held_out = [self.data.table.take(rows) for _, rows in splits]
        self._order = np.argsort(np.concatenate([rows for _, rows in splits]))
        self._folds = np.repeat(range(len(splits)), [len(t) for t in self._held_out])[self._order]

    def walk(self, candidate: Candidate, beyond: int = 0) -> Walk:
        """The candidate's path, whatever value it holds for the path's parameter.

        It ends once it is past its best, or `beyond` values later.
        """
        steps = [candidate]
        if path := self._space.path(candidate.model):
            name, values = path
            steps = [replace(candidate, params={**candidate.params, name: v}) for v in values]
        return self._cache.get((identity(steps[0]), beyond), partial(self._walk, steps, beyond))

    def output(self, candidate: Candidate) -> Floats:
        """A tried candidate's held-out predictions."""
        walk = self.walk(candidate)
        return walk.outputs[walk.steps.index(candidate)]

    def fit_and_predict(self, candidate: Candidate) -> Floats:
        """Held-out predictions from plain fits, with no path."""
        folds = zip(self._benches, self._held_out, strict=True)
        parts = [bench.predict(bench.fit(candidate), table) for bench, table in folds]
        return np.concatenate(parts)[self._order]

    def panel(self, output: Floats) -> Panel:
        y = self.data.y
        return Panel(
            y,
            decide(output, choose_weights(self.metric, y, output))[None],
            output[None] if self.data.classes else np.empty((1, len(y), 0)),
            self._folds[None],
            positive_class(self.data.classes, self._settings),
            Sample(self._settings.confidence, self.data.groups),
        )

    def estimate(self, output: Floats) -> Estimate:
        """AUC is undefined on rows of one class; no candidate beats chance there."""
        return METRICS[self.metric].estimate(self.panel(output)) or Estimate(0.5, 0.0, 1.0)

    def loss(self, output: Floats, squared: float | None = None) -> float:
        """What the search minimises. It orders candidates as the metric does."""
        if squared is None:
            squared = float(squared_errors(self.data.y, output).mean())
        if self.metric in ("brier", "rmse", "r2"):
            return squared
        tie_break = TIE_BREAK * squared if self.data.classes else 0
        return METRICS[self.metric].sign * self.estimate(output).value + tie_break

    def _walk(self, steps: list[Candidate], beyond: int) -> Walk:
        folds = zip(self._benches, self._held_out, strict=True)
        outputs, losses, squares = [], [], []
        for parts in zip(*(bench.sweep(steps, table) for bench, table in folds), strict=True):
            output = checked_values(np.concatenate(parts).take(self._order, axis=0))
            squared = float(squared_errors(self.data.y, output).mean())
            outputs.append(output)
            losses.append(self.loss(output, squared))
            squares.append(squared)
            if _past_best(squares[: max(len(squares) - beyond, 1)]):
                break
        return Walk(steps[: len(outputs)], outputs, losses)


def _past_best(losses: list[float]) -> bool:
    """Whether a path has clearly turned, or has gained nothing twice since its flat start."""
    first, last, best = losses[0], losses[-1], min(losses)
    if best < first * (1 - MOVE) and last > best * (1 + MOVE):
        return True
    if len(losses) < 3 or min(abs(loss - first) for loss in losses[-2:]) <= MOVE * first:
        return False
    return min(losses[-2:]) >= min(losses[:-2]) * (1 - GAIN)


def identity(candidate: Candidate) -> tuple[object, ...]:
    """A hashable stand-in for a candidate."""
    params = tuple(sorted(candidate.params.items()))
    return (candidate.model, params, candidate.strategy, candidate.scorer, candidate.k)


def _within(train: Dataset, rows: int, seed: int) -> Dataset:
    if len(train) <= rows:
        return train
    share = rows / len(train)
    if train.groups is not None:
        share = max(share, FEWEST_SAMPLED_GROUPS / units(train))
    return train.take(sample(train, share, np.random.default_rng(seed)))
