"""The trials of one search, with their losses and their refitted models."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import replace
from time import perf_counter

from automl_core.core.arrays import Floats
from automl_core.core.problems import Problem, attach
from automl_core.core.records import Estimate
from automl_core.core.settings import Settings
from automl_core.core.table import Dataset, Table
from automl_core.core.trials import Candidate, Origin, Trial
from automl_core.model.predictor import Member
from automl_core.plugin.calls import FAILURES, cause
from automl_core.search.fitter import Fitter
from automl_core.search.inner import InnerFolds, Path, identity
from automl_core.search.space import Space
from automl_core.stats.intervals import SINGLE_REPEAT, critical

REFIT_COST = 60_000  # milliseconds, by a model's declared cost; beyond this it gets a sample


class Search:
    """Each distinct candidate is one trial."""

    def __init__(
        self, train: Dataset, space: Space, settings: Settings, seed: int, threads: int = 1
    ) -> None:
        self.inner = InnerFolds(train, space, settings, seed, threads)
        self.fitter = self.inner.fitter_for(train)
        self.trials: list[Trial] = []
        self.losses: dict[int, float] = {}  # of the trials that did not fail, by number
        self.paths: dict[str, Path] = {}  # of each model's best trial
        self.sizes = {
            name: space.sizes(name, self.fitter.feature_count, len(settings.keep))
            for name in space.strategies
        }
        self._space, self._samples_refit = space, settings.search_rows is None
        self._seen: dict[tuple[object, ...], Trial] = {}
        self._fitted: set[tuple[object, ...]] = set()
        self._refitted: dict[int, Member] = {}
        self._outputs: dict[tuple[int, Table], Floats] = {}

    def ranked(self) -> list[Trial]:
        """The trials that did not fail, best first. Ties go to fewer features."""
        scored = [self.trials[number] for number in self.losses]
        return sorted(scored, key=lambda trial: (self.losses[trial.number], trial.size))

    def best_of_each_model(self) -> list[Trial]:
        best: dict[str, Trial] = {}
        for trial in self.ranked():
            best.setdefault(trial.candidate.model, trial)
        return list(best.values())

    def with_most_features(self, candidate: Candidate) -> Candidate:
        """All of them, where that is on offer."""
        selection = min(self._space.selections, key=lambda own: own.scorer is not None)
        k = self.sizes[selection.strategy][-1] if selection.scorer else None
        return replace(candidate, strategy=selection.strategy, scorer=selection.scorer, k=k)

    def has_fitted(self, candidate: Candidate) -> bool:
        """At any value of its path."""
        return self._apart_from_path(candidate) in self._fitted

    def run(self, candidate: Candidate, origin: Origin) -> None:
        """Records the best value on the candidate's path or, if that is known, its own value."""
        if identity(candidate) in self._seen:
            return
        start = perf_counter()
        plugins = ", ".join(filter(None, [candidate.model, candidate.scorer, candidate.strategy]))
        self._fitted.add(self._apart_from_path(candidate))
        try:
            path = self.inner.path(candidate)
            at = path.best
            if identity(path.steps[at]) in self._seen and candidate in path.steps:
                at = path.steps.index(candidate)
            self.record(path.steps[at], origin, path.outputs[at], start)
        except KeyboardInterrupt as interrupt:  # this is how a plugin that hangs is found
            attach(
                interrupt,
                Problem.remark(
                    f"The trial of {plugins} had run for {perf_counter() - start:.0f} s."
                ),
            )
            raise
        except FAILURES as error:
            self.record(candidate, origin, f"{plugins}: {cause(error)}"[:1000], start)
            return
        known = self.paths.get(candidate.model)
        if known is None or path.losses[path.best] < known.losses[known.best]:
            self.paths[candidate.model] = path

    def record(
        self, candidate: Candidate, origin: Origin, result: Floats | str, start: float
    ) -> Trial:
        """`result` is the inner held-out output, or the reason that there is none."""
        if identity(candidate) not in self._seen:
            size = (candidate.k or self.fitter.feature_count) if candidate.strategy else 0
            trial = Trial(len(self.trials), candidate, size, self.inner.metric.name, None)
            if isinstance(result, str):
                trial = replace(trial, failure=result)
            else:
                trial = replace(trial, inner=self.inner.estimate(result))
                self.losses[trial.number] = self.inner.loss(result)
                self.inner.keep(candidate, result)
            self.trials.append(replace(trial, origin=origin, seconds=perf_counter() - start))
            self._seen[identity(candidate)] = self.trials[-1]
        return self._seen[identity(candidate)]

    def refit(self, trial: Trial) -> Member:
        """The trial's model on all of the search's rows."""
        if trial.number not in self._refitted:
            self._refitted[trial.number] = self.fit(trial.candidate)
        return self._refitted[trial.number]

    def output(self, trial: Trial, table: Table) -> Floats:
        """Of the refitted model."""
        if (trial.number, table) not in self._outputs:
            self._outputs[trial.number, table] = self.fitter.predict(self.refit(trial), table)
        return self._outputs[trial.number, table]

    def fit(self, candidate: Candidate) -> Member:
        return self._refitter(candidate).fit(candidate, candidate.model in self._space.linear)

    def within_limit(self, trials: Iterable[Trial]) -> bool:
        """Whether these trials together keep to `--max-features`, once refitted."""
        if self._space.max_features is None:
            return True
        subsets = (self._refitter(own.candidate).selected(own.candidate) for own in trials)
        return len(set().union(*subsets)) <= self._space.max_features

    def discard(self, trial: Trial) -> None:
        """No choice may take it any more."""
        del self.losses[trial.number]

    def _refitter(self, candidate: Candidate) -> Fitter:
        sampled = self._samples_refit and self._space.models[candidate.model].cost
        return self.fitter.within(candidate, REFIT_COST) if sampled else self.fitter

    def _apart_from_path(self, candidate: Candidate) -> tuple[object, ...]:
        swept = self._space.path_range(candidate.model)
        params = {name: value for name, value in candidate.params.items() if name not in swept}
        return identity(replace(candidate, params=params))


def standard_error(score: Estimate, confidence: float) -> float:
    """Of an inner score, whose interval is wider than that of independent rows."""
    return (score.high - score.low) / (2 * critical(confidence) * math.sqrt(SINGLE_REPEAT))
