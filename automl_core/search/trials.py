"""The trials of one search, with their losses and their refitted models."""

from collections.abc import Hashable, Iterable
from dataclasses import replace
from time import perf_counter

from automl_core.core.arrays import Floats
from automl_core.core.problems import Problem, attach
from automl_core.core.table import Dataset, Table
from automl_core.core.trials import Candidate, Choice, Origin, Trial
from automl_core.model.predictor import Member, Predictor, blended
from automl_core.plugin.calls import FAILURES, cause
from automl_core.search.fitter import Fitter
from automl_core.search.inner import InnerFolds, Path, identity
from automl_core.search.space import Space

REFIT_COST = 60_000  # milliseconds, by a model's declared cost; beyond this it gets a sample


class Search:
    """It is given training rows and nothing else. Each distinct candidate is one trial."""

    def __init__(self, train: Dataset, space: Space, seed: int, threads: int = 1) -> None:
        self.train, self.space, self.seed = space.weighted(train), space, seed
        self.inner = InnerFolds(self.train, space, seed, threads)
        self.fitter = self.inner.fitter_for(self.train)
        self.trials: list[Trial] = []
        self.losses: dict[int, float] = {}  # of the trials that may be chosen, by number
        self.paths: dict[str, Path] = {}  # of the best trial of each model that has an equation
        features = self.fitter.feature_count
        self.sizes = {strategy: space.sizes(strategy, features) for strategy, _ in space.selections}
        self._tried: dict[Hashable, Trial] = {}  # by the first step of the path
        self._refitted: dict[int, Member] = {}
        self._outputs: dict[tuple[int, Table], Floats] = {}

    def ranked(self) -> list[Trial]:
        """The trials that did not fail, best first. Ties go to fewer features."""
        scored = [self.trials[number] for number in self.losses]
        return sorted(scored, key=lambda trial: (self.losses[trial.number], trial.size))

    def with_features(self) -> list[Trial]:
        """The ranked trials, but for the baseline's."""
        return [trial for trial in self.ranked() if trial.candidate.strategy]

    def best_of_each_model(self) -> list[Trial]:
        best: dict[str, Trial] = {}
        for trial in self.ranked():
            best.setdefault(trial.candidate.model, trial)
        return list(best.values())

    def with_most_features(self, candidate: Candidate) -> Candidate:
        """The candidate with every feature or, where that is not on offer, as many as allowed."""
        if self.space.unscored:
            return replace(candidate, strategy=self.space.unscored[0], scorer=None, k=None)
        strategy, scorer = self.space.selections[0]
        return replace(candidate, strategy=strategy, scorer=scorer, k=self.sizes[strategy][-1])

    def run(self, candidate: Candidate, origin: Origin) -> Trial:
        """The candidate's trial, at the best value of its path. It may have been run already."""
        key = identity(self.space.steps(candidate)[0])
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

    def fit(self, candidate: Candidate) -> Member:
        """The candidate's model on all of the search's rows."""
        return self._refitter(candidate).fit(candidate, self.space.has_equation(candidate))

    def refit(self, trial: Trial) -> Member:
        if trial.number not in self._refitted:
            self._refitted[trial.number] = self.fit(trial.candidate)
        return self._refitted[trial.number]

    def output(self, trial: Trial, table: Table) -> Floats:
        """The refitted model's output for some rows."""
        if (trial.number, table) not in self._outputs:
            self._outputs[trial.number, table] = self.fitter.predict(self.refit(trial), table)
        return self._outputs[trial.number, table]

    def inner_output(self, choice: Choice) -> Floats:
        """The weighted mean of its trials' outputs on the inner folds."""
        return blended([self.inner.output(t.candidate) for t in choice.trials], choice.weights)

    def predictor(self, choice: Choice) -> Predictor:
        """The choice refitted. It is calibrated unless it is the best by a proper score already."""
        best = self.inner.metric.proper and choice.trials[0].origin != "path"
        calibrate = not (best or self.space.prespecified)
        decision = self.inner.decision(self.inner_output(choice), calibrate)
        return Predictor(tuple(map(self.refit, choice.trials)), choice.weights, decision)

    def within_limit(self, trials: Iterable[Trial]) -> bool:
        """Whether these trials together keep to `max_features`, once refitted."""
        limit = self.space.settings.max_features
        subsets = (self._refitter(t.candidate).selected(t.candidate) for t in trials)
        return limit is None or len(set().union(*subsets)) <= limit

    def _run(self, candidate: Candidate, origin: Origin) -> Trial:
        names = candidate.model, candidate.transformer, candidate.scorer, candidate.strategy
        start, plugins = perf_counter(), ", ".join(filter(None, names))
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
        if self.space.has_equation(candidate) and (known is None or path.loss < known.loss):
            self.paths[candidate.model] = path
        return trial

    def _refitter(self, candidate: Candidate) -> Fitter:
        if self.space.settings.search_rows or not self.space.models[candidate.model].cost:
            return self.fitter
        return self.fitter.within(candidate, REFIT_COST)
