"""One search. It is given training rows and nothing else."""

from __future__ import annotations

from dataclasses import replace
from itertools import islice
from time import perf_counter

from automl_core.data.table import Dataset
from automl_core.errors import AutoMLError
from automl_core.plugin.calls import FAILURES, cause
from automl_core.records import Candidate, Trial
from automl_core.search.predictor import Member
from automl_core.search.space import Space
from automl_core.search.tuning.inner import InnerFolds, identity
from automl_core.search.tuning.openings import opening, openings
from automl_core.search.tuning.study import Study
from automl_core.settings import Settings


class Search:
    """The trials of one search. Each distinct candidate is one trial."""

    def __init__(self, train: Dataset, space: Space, settings: Settings, seed: int) -> None:
        self.inner = InnerFolds(train, space, settings, seed)
        self.fitter = self.inner.fitter_for(train)
        self.trials: list[Trial] = []
        self.losses: dict[int, float] = {}  # of the trials that did not fail, by number
        self.sizes = {
            name: space.sizes(name, self.fitter.feature_count, len(settings.keep))
            for name in space.strategies
        }
        self._seen: dict[tuple[object, ...], Trial] = {}
        self._refitted: dict[int, Member] = {}

    def ranked(self) -> list[Trial]:
        """The trials that did not fail, best first. Ties go to fewer features."""
        scored = [self.trials[number] for number in self.losses]
        return sorted(scored, key=lambda trial: (self.losses[trial.number], trial.size))

    def best_of_each_model(self) -> list[Trial]:
        best: dict[str, Trial] = {}
        for trial in self.ranked():
            best.setdefault(trial.candidate.model, trial)
        return list(best.values())

    def refit(self, trial: Trial) -> Member:
        """The trial's model on all of the search's rows."""
        if trial.number not in self._refitted:
            self._refitted[trial.number] = self.fitter.fit(trial.candidate)
        return self._refitted[trial.number]

    def best_on_path(self, candidate: Candidate) -> Trial:
        """The trial at the best value of the candidate's path, or a failed trial."""
        start = perf_counter()
        try:
            best = self.inner.path(candidate).best
        except FAILURES as error:
            plugins = filter(None, [candidate.model, candidate.scorer, candidate.strategy])
            return self._record(candidate, start, f"{', '.join(plugins)}: {cause(error)}"[:1000])
        return self._record(best, start)

    def on_path(self, candidate: Candidate) -> Trial | None:
        """The trial at the candidate's own value, unless the path was left before reaching it."""
        reached = candidate in self.inner.path(candidate).steps
        return self._record(candidate, perf_counter()) if reached else None

    def _record(self, candidate: Candidate, start: float, failure: str | None = None) -> Trial:
        if identity(candidate) not in self._seen:
            size = (candidate.k or self.fitter.feature_count) if candidate.strategy else 0
            trial = Trial(len(self.trials), candidate, size, self.inner.metric.name, None, failure)
            if failure is None:
                output = self.inner.output(candidate)
                self.losses[trial.number] = self.inner.loss(output)
                trial = replace(trial, inner=self.inner.estimate(output))
            self.trials.append(replace(trial, seconds=perf_counter() - start))
            self._seen[identity(candidate)] = self.trials[-1]
        return self._seen[identity(candidate)]


def tune(train: Dataset, space: Space, settings: Settings, seed: int) -> Search:
    """Tries the baseline, then `settings.trials` proposals: the openings first, then TPE's."""
    search = Search(train, space, settings, seed)
    for name, model in space.models.items():
        if model.baseline:
            search.best_on_path(opening(space, name))
    if not space.contenders:
        return search

    def contenders() -> list[Candidate]:
        return [trial.candidate for trial in search.ranked() if trial.candidate.strategy]

    study, left = Study(space, search.sizes, seed), settings.trials or 0
    for candidate in islice(openings(space, search.sizes, contenders), left):
        best = search.best_on_path(candidate)
        study.add(best.candidate, search.losses.get(best.number))
        left -= 1
    for _ in range(left):
        asked, candidate = study.ask()
        known = len(search.trials)
        best = search.best_on_path(candidate)
        proposed = None if best.failure else search.on_path(candidate)
        study.tell(asked, search.losses[proposed.number] if proposed else None)
        if best.number >= known and not best.failure and best is not proposed:
            study.add(best.candidate, search.losses[best.number])
    if not contenders():
        causes = list(dict.fromkeys(trial.failure for trial in search.trials if trial.failure))
        raise AutoMLError(
            f"Every trial failed. Mend the plugin, or choose another. {' '.join(causes[:2])}"
        )
    return search
