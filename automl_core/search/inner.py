"""The inner folds of one search: what a candidate scores on rows that it was not fitted to."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from automl_core.core.arrays import Floats
from automl_core.core.records import Estimate
from automl_core.core.table import Dataset
from automl_core.core.trials import Candidate
from automl_core.search.fitter import Cache, Fitter
from automl_core.search.space import Space
from automl_core.search.threads import in_step
from automl_core.stats.intervals import Sampling
from automl_core.stats.predictions import Predictions
from automl_core.tasks import Decision

GAIN = 0.002  # the share of a loss that counts as a gain
MOVE = 0.02  # the share of a loss that counts as a clear move
TIE_BREAK = 1e-6  # the weight of squared error beside a metric that moves in steps
FIT_COST = 3000  # milliseconds, by a model's cost; beyond this it trains on a sample of each fold
THREADED_COST = 100  # from here, threads gain more than they lose
RESAMPLES = 40  # of a bootstrap for one trial's interval


@dataclass(frozen=True, eq=False)
class Path:
    """A candidate at each value of its model's path, until the loss stopped falling."""

    steps: list[Candidate]
    outputs: list[Floats]
    best: int
    loss: float  # at the best


class InnerFolds:
    """An output here has a row for each row that a fold holds out: those of `scored`."""

    def __init__(self, train: Dataset, space: Space, seed: int, threads: int) -> None:
        self.data = space.sample(train, space.settings.search_rows or len(train), seed)
        self.metric, self._task = space.scoring.selection, space.task
        self._space, self._threads, self._outputs = space, threads, Cache()
        self.affordable = math.inf if space.settings.search_rows else FIT_COST
        self._training = train.y
        self.fitter_for = partial(Fitter, space=space, seed=seed, cache=Cache())
        splits = space.folds(self.data, seed)
        self._fitters = [self.fitter_for(self.data.take(split.train)) for split in splits]
        self._held_out = [self.data.table.take(split.held_out) for split in splits]
        rows = np.concatenate([split.held_out for split in splits])
        self._order = np.argsort(rows, kind="stable")
        self._folds = np.repeat(range(len(splits)), [len(t) for t in self._held_out])[self._order]
        self.scored = rows[self._order]
        self.info = self.data.info.take(self.scored)
        self._sampling = Sampling(space.settings.confidence, resamples=RESAMPLES)
        constant = self._task.constant_output(self.info)
        self._without_features = self._task.squared_error(self.info, constant)

    def cost(self, model: str, k: int | None = None) -> float:
        """Of one fold's fit."""
        return min(self._space.cost(model, len(self._fitters[-1].train), k), self.affordable)

    def path(self, candidate: Candidate, beyond: int = 0) -> Path:
        """It ends once the squared error is past its best and the metric has stopped improving.

        Squared error stands in because it is smooth. `beyond` adds that many values after the end.
        """
        steps = self._space.steps(candidate)
        outputs, losses, squares, end = [], [], [], None
        for output in self._outputs_along(steps):
            outputs.append(output)
            squares.append(self._task.squared_error(self.info, output))
            losses.append(self.loss(output, squares[-1]))
            improving = not self.metric.squared and losses[-1] < min(losses[:-1], default=math.inf)
            if end is None and not improving and _past_best(squares, self._without_features):
                end = len(outputs) + beyond
            if len(outputs) == end:
                break
        # At a path's start the probabilities barely differ, which a ranking cannot see. Calibrating
        # them would magnify the folds' offsets.
        first = 0
        if self._task.probabilistic and not self.metric.proper:
            first = int(np.argmax(np.array(squares) <= (squares[0] + min(squares)) / 2))
        best = first + int(np.argmin(losses[first:]))
        return Path(steps[: len(outputs)], outputs, best, losses[best])

    def keep(self, candidate: Candidate, output: Floats) -> None:
        self._outputs.get(identity(candidate), lambda: output)

    def output(self, candidate: Candidate) -> Floats:
        """A candidate's held-out output. If it was not kept, it is fitted again."""
        key = identity(candidate)
        return self._outputs.get(key, lambda: next(self._outputs_along([candidate])))

    def decision(self, output: Floats, calibrate: bool = False) -> Decision:
        per_class = self.metric.per_class
        return self._task.decide(self.info, output, per_class, calibrate, self._training)

    def predictions(self, output: Floats, decision: Decision | None = None) -> Predictions:
        answers = (decision or self.decision(output)).answer(output)
        return Predictions.single(self.info, answers, self._folds, self._task, self._sampling)

    def estimate(self, output: Floats) -> Estimate:
        """A metric can be undefined, as AUC is on rows of one class. No candidate stands out."""
        return self.metric.evaluate(self.predictions(output)) or Estimate(0.5, 0.0, 1.0)

    def loss(self, output: Floats, squared: float | None = None) -> float:
        """What the search minimises. It orders candidates as the metric does."""
        if squared is None:
            squared = self._task.squared_error(self.info, output)
        if self.metric.squared:
            return squared
        value = self.metric.value(self.predictions(output))
        tie_break = TIE_BREAK * squared if self._task.probabilistic else 0
        return self.metric.sign * (value or 0) + tie_break

    def _outputs_along(self, steps: list[Candidate]) -> Iterator[Floats]:
        model = steps[0].model
        paths = [
            fitter.within(steps[0], self.affordable).predict_path(steps, table)
            for fitter, table in zip(self._fitters, self._held_out, strict=True)
        ]
        # A plugin that declares no cost may have been written with no thought of threads.
        costly = self._space.models[model].cost and self.cost(model, steps[0].k) > THREADED_COST
        for parts in in_step(paths, self._threads if costly else 1):
            yield self._task.check_output(np.concatenate(parts).take(self._order, axis=0))


def _past_best(losses: list[float], baseline: float) -> bool:
    """Whether a path has clearly turned, or has gained nothing twice since it left the baseline."""
    last, best = losses[-1], min(losses)
    if best < baseline * (1 - MOVE) and last > best * (1 + MOVE):
        return True
    if len(losses) < 3 or min(abs(loss - baseline) for loss in losses[-2:]) <= MOVE * baseline:
        return False
    return min(losses[-2:]) >= min(losses[:-2]) * (1 - GAIN)


def identity(candidate: Candidate) -> frozenset[tuple[str, object]]:
    """A hashable stand-in for a candidate."""
    return frozenset(candidate.study_params.items())
