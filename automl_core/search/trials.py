"""The trials of one search, with their losses and their refitted models."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from dataclasses import replace
from time import perf_counter

from automl_core.core.arrays import Floats
from automl_core.core.problems import Problem, attach
from automl_core.core.settings import Settings
from automl_core.core.table import Dataset, Table
from automl_core.core.trials import Candidate, Choice, Origin, StudyLog, Trial
from automl_core.model.predictor import Member, Predictor, blended
from automl_core.plugin.calls import FAILURES, cause
from automl_core.search.fitter import Fitter
from automl_core.search.inner import InnerFolds, Path, identity
from automl_core.search.space import Space

REFIT_COST = 60_000  # milliseconds, by a model's declared cost; beyond this it gets a sample


class Search:
    """Each distinct candidate is one trial."""

    def __init__(
        self, train: Dataset, space: Space, settings: Settings, seed: int, threads: int = 1
    ) -> None:
        train = space.weighted(train)
        self.inner = InnerFolds(train, space, settings, seed, threads)
        self.fitter = self.inner.fitter_for(train)
        self.trials: list[Trial] = []
        self.losses: dict[int, float] = {}  # of the trials that did not fail, by number
        self.paths: dict[str, Path] = {}  # of the best trial of each model that has an equation
        self.study: StudyLog | None = None
        self.sizes = {
            name: space.sizes(name, self.fitter.feature_count, len(settings.keep))
            for name in space.strategies
        }
        self._space, self._samples_refit = space, settings.search_rows is None
        self._tried: dict[Hashable, Trial] = {}  # by the first step of the path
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
        """The candidate with every feature or, where that is not on offer, as many as allowed."""
        selection = min(self._space.selections, key=lambda each: each.scorer is not None)
        k = self.sizes[selection.strategy][-1] if selection.scorer else None
        return replace(candidate, strategy=selection.strategy, scorer=selection.scorer, k=k)

    def run(self, candidate: Candidate, origin: Origin) -> Trial:
        """The candidate's trial, at the best value of its path. It may have been run already."""
        key = identity(self._space.steps(candidate)[0])
        if key not in self._tried:
            self._tried[key] = self._run(candidate, origin)
        return self._tried[key]

    def record(
        self, candidate: Candidate, origin: Origin, result: Floats | str, start: float
    ) -> Trial:
        """A new trial. `result` is its inner held-out output, or the reason that there is none."""
        size = (candidate.k or self.fitter.feature_count) if candidate.strategy else 0
        number, inner, failure = len(self.trials), None, None
        if isinstance(result, str):
            failure = result
        else:
            inner, self.losses[number] = self.inner.estimate(result), self.inner.loss(result)
            self.inner.keep(candidate, result)
        metric, seconds = self.inner.metric.name, perf_counter() - start
        self.trials.append(Trial(number, candidate, size, metric, inner, failure, seconds, origin))
        return self.trials[-1]

    def refit(self, trial: Trial) -> Member:
        """The trial's model on all of the search's rows."""
        if trial.number not in self._refitted:
            self._refitted[trial.number] = self.fit(trial.candidate)
        return self._refitted[trial.number]

    def output(self, trial: Trial, table: Table) -> Floats:
        """The refitted model's output for some rows."""
        if (trial.number, table) not in self._outputs:
            self._outputs[trial.number, table] = self.fitter.predict(self.refit(trial), table)
        return self._outputs[trial.number, table]

    def fit(self, candidate: Candidate) -> Member:
        return self._refitter(candidate).fit(candidate, self._space.has_equation(candidate))

    def inner_output(self, choice: Choice) -> Floats:
        """The weighted mean of its trials' outputs on the inner folds."""
        return blended([self.inner.output(t.candidate) for t in choice.trials], choice.weights)

    def predictor(self, choice: Choice) -> Predictor:
        """The choice refitted. It is calibrated unless it is the best by a proper score already."""
        calibrate = not self.inner.metric.proper or choice.trials[0].origin == "path"
        calibrate = calibrate and not self._space.prespecified
        decision = self.inner.decision(self.inner_output(choice), calibrate)
        return Predictor(tuple(map(self.refit, choice.trials)), choice.weights, decision)

    def within_limit(self, trials: Iterable[Trial]) -> bool:
        """Whether these trials together keep to `max_features`, once refitted."""
        if self._space.max_features is None:
            return True
        subsets = (self._refitter(t.candidate).selected(t.candidate) for t in trials)
        return len(set().union(*subsets)) <= self._space.max_features

    def discard(self, trial: Trial) -> None:
        """Keeps the trial out of every later choice."""
        del self.losses[trial.number]

    def _run(self, candidate: Candidate, origin: Origin) -> Trial:
        start, c = perf_counter(), candidate
        plugins = ", ".join(filter(None, [c.model, c.transformer, c.scorer, c.strategy]))
        try:
            path = self.inner.path(candidate)
            trial = self.record(path.steps[path.best], origin, path.outputs[path.best], start)
        except KeyboardInterrupt as interrupt:  # this is how a plugin that hangs is found
            message = f"The trial of {plugins} had run for {perf_counter() - start:.0f} s."
            attach(interrupt, Problem.remark(message))
            raise
        except FAILURES as error:
            return self.record(candidate, origin, f"{plugins}: {cause(error)}"[:1000], start)
        known = self.paths.get(candidate.model)
        better = known is None or path.losses[path.best] < known.losses[known.best]
        if better and self._space.has_equation(candidate):
            self.paths[candidate.model] = path
        return trial

    def _refitter(self, candidate: Candidate) -> Fitter:
        sampled = self._samples_refit and self._space.models[candidate.model].cost
        return self.fitter.within(candidate, REFIT_COST) if sampled else self.fitter
