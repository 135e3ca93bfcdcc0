"""The inner folds of one search: what a candidate scores on rows that it was not fitted to."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from automl_core.arrays import Floats
from automl_core.data.table import Dataset
from automl_core.records import Candidate, Estimate
from automl_core.search.space import Space
from automl_core.search.tuning.cache import Cache
from automl_core.search.tuning.fitter import Fitter
from automl_core.settings import Settings
from automl_core.stats.intervals import Sampling
from automl_core.stats.predictions import Predictions
from automl_core.tasks import Decision

GAIN = 0.001  # the share of a loss that counts as a gain
MOVE = 0.02  # the share of a loss that counts as a clear move
TIE_BREAK = 1e-6  # the weight of squared error beside a metric that moves in steps
FEWEST_SAMPLED_GROUPS = 20
RESAMPLES = 40  # of a bootstrap for one trial's interval


@dataclass(frozen=True, eq=False)
class Path:
    """A candidate at each value of its model's path, until the loss stopped falling."""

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
    """An output here has a row for each row that a fold holds out: those of `scored`."""

    def __init__(self, train: Dataset, space: Space, settings: Settings, seed: int) -> None:
        self.data = _sampled(train, space, settings.search_rows or len(train), seed)
        self.metric, self._task = space.scoring.selection, space.task
        self._space, self._cache = space, Cache()
        self.fitter_for = partial(
            Fitter, space=space, settings=settings, seed=seed, cache=self._cache
        )
        splits = space.folds(self.data, settings.inner or 5, seed)
        self._fitters = [self.fitter_for(self.data.take(split.train)) for split in splits]
        self._held_out = [self.data.table.take(split.held_out) for split in splits]
        rows = np.concatenate([split.held_out for split in splits])
        self._order = np.argsort(rows, kind="stable")
        self._folds = np.repeat(range(len(splits)), [len(t) for t in self._held_out])[self._order]
        self.scored = rows[self._order]
        self.y = self.data.y[self.scored]
        groups = None if self.data.groups is None else self.data.groups[self.scored]
        self._sampling = Sampling(settings.confidence, groups, resamples=RESAMPLES)

    def path(self, candidate: Candidate, beyond: int = 0) -> Path:
        """The candidate's path, whatever value it holds for the path's parameter.

        It ends once it is past its best, or `beyond` values later.
        """
        steps = [candidate]
        if path := self._space.path(candidate.model):
            name, values = path
            steps = [replace(candidate, params={**candidate.params, name: v}) for v in values]
        return self._cache.get((identity(steps[0]), beyond), partial(self._path, steps, beyond))

    def output(self, candidate: Candidate) -> Floats:
        """A tried candidate's held-out predictions."""
        path = self.path(candidate)
        return path.outputs[path.steps.index(candidate)]

    def fit_and_predict(self, candidate: Candidate) -> Floats:
        """Held-out predictions from plain fits, with no path."""
        folds = zip(self._fitters, self._held_out, strict=True)
        parts = [fitter.predict(fitter.fit(candidate), table) for fitter, table in folds]
        return np.concatenate(parts)[self._order]

    def decision(self, output: Floats) -> Decision:
        return self._task.decide(self.y, output, self.metric.per_class)

    def predictions(self, output: Floats, decision: Decision | None = None) -> Predictions:
        answers = (decision or self.decision(output)).answer(output)
        return Predictions.single(self.y, answers, self._folds, self._task, self._sampling)

    def estimate(self, output: Floats) -> Estimate:
        """A metric can be undefined, as AUC is on rows of one class. No candidate stands out."""
        return self.metric.evaluate(self.predictions(output)) or Estimate(0.5, 0.0, 1.0)

    def loss(self, output: Floats, squared: float | None = None) -> float:
        """What the search minimises. It orders candidates as the metric does."""
        if squared is None:
            squared = float(self._task.squared_errors(self.y, output).mean())
        if self.metric.squared:
            return squared
        value = self.metric.value(self.predictions(output))
        tie_break = TIE_BREAK * squared if self._task.classes else 0
        return self.metric.sign * (value or 0) + tie_break

    def _path(self, steps: list[Candidate], beyond: int) -> Path:
        folds = zip(self._fitters, self._held_out, strict=True)
        outputs, losses, squares = [], [], []
        for parts in zip(*(own.predict_path(steps, table) for own, table in folds), strict=True):
            output = self._task.check_output(np.concatenate(parts).take(self._order, axis=0))
            squared = float(self._task.squared_errors(self.y, output).mean())
            outputs.append(output)
            losses.append(self.loss(output, squared))
            squares.append(squared)
            if _past_best(squares[: max(len(squares) - beyond, 1)]):
                break
        return Path(steps[: len(outputs)], outputs, losses)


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


def _sampled(train: Dataset, space: Space, most: int, seed: int) -> Dataset:
    if len(train) <= most:
        return train
    rows, share = space.rows(train), most / len(train)
    if train.groups is not None:
        share = max(share, FEWEST_SAMPLED_GROUPS / rows.unit_count)
    return train.take(rows.sample(share, np.random.default_rng(seed)))
