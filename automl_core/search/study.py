"""What a search tries: each model's starts, and then what Optuna's sampler proposes."""

from __future__ import annotations

import math
import statistics
from collections import Counter
from dataclasses import replace

from optuna.distributions import FloatDistribution

from automl_core.core.problems import AutoMLError
from automl_core.core.settings import Settings
from automl_core.core.table import Dataset
from automl_core.core.trials import Candidate, Trial
from automl_core.plugin.ranges import readable
from automl_core.search.effort import Effort
from automl_core.search.sampler import Sampler
from automl_core.search.space import Selection, Space
from automl_core.search.trials import Search

ATTEMPTS = 4  # at a candidate that has not been tried; the last two ignore the trials so far


def tune(train: Dataset, space: Space, settings: Settings, seed: int, threads: int = 1) -> Search:
    """One search. It is given training rows and nothing else."""
    search, budget = Search(train, space, settings, seed, threads), settings.trials or 0
    for name, model in space.models.items():
        if model.baseline:
            search.run(space.start(name), "baseline")
    if not space.contenders:
        return search
    starts = [search.with_most_features(start) for start in space.starts[:budget]]
    effort = Effort(search, space, budget - len(starts))
    for start in starts:
        search.run(start, "start")
        effort.spend(start.model, start.k)
    proposer = Proposer(search, space, effort, seed)
    for _ in range(budget - len(starts)):
        search.run(proposer.propose(), "sampler")
    if not any(trial.candidate.strategy for trial in search.ranked()):
        causes = list(dict.fromkeys(trial.failure for trial in search.trials if trial.failure))
        raise AutoMLError(
            f"Every trial failed. Mend the plugin, or choose another. {' '.join(causes[:2])}"
        )
    return search


class Proposer:
    """The sampler picks a model, then changes the parameters or the features of its best trial.

    Changing one at a time shows which helped. A model's parameters are proposed from its own
    trials, and features from every model's, since what helps one model tends to help another.
    """

    def __init__(self, search: Search, space: Space, effort: Effort, seed: int) -> None:
        self._search, self._space, self._effort = search, space, effort
        self._sampler, self._turns = Sampler(seed), Counter[str]()

    def propose(self) -> Candidate:
        owed = self._effort.take_owed()
        best = {trial.candidate.model: trial for trial in self._search.best_of_each_model()}
        losses = {name: self._search.losses[trial.number] for name, trial in best.items()}
        model = owed or self._sampler.one_of(self._effort.eligible(), losses)
        base = (best.get(model) or self._trials_of(model)[0]).candidate
        features = self._changes_features(model, bool(owed))
        for attempt in range(ATTEMPTS):
            candidate = self._new_parameters(base, features, informed=attempt < 2)
            candidate = (
                self._new_features(candidate, informed=attempt < 2) if features else candidate
            )
            if not self._search.has_fitted(candidate):
                break
        if not owed:
            self._effort.spend(model, candidate.k)
        return candidate

    def _changes_features(self, model: str, owed: bool) -> bool:
        """Every second turn once a subset has helped some model, and else every fourth.

        The cheaper models also give each scorer and strategy its first trial.
        """
        if len(self._space.selections) == 1 and not self._space.selections[0].scorer:
            return False
        if owed:
            return self._effort.is_tuned(model)
        costs = {name: self._search.inner.cost(name) for name in self._space.contenders}
        cheap = costs[model] <= statistics.median(costs.values())
        if (cheap and self._untried()) or not self._space.searched(model):
            return True
        self._turns[model] += 1
        if any(trial.candidate.scorer for trial in self._search.best_of_each_model()):
            return self._turns[model] % 2 == 1
        return self._turns[model] % 4 == 0

    def _new_parameters(self, base: Candidate, path_only: bool, informed: bool) -> Candidate:
        offered = {} if path_only else self._space.searched(base.model)
        offered |= self._space.path_range(base.model)
        if not offered:
            return base
        own = self._trials_of(base.model)
        alike = [t for t in own if replace(t.candidate, params=base.params) == base]
        tried = [(trial.candidate.params, self._loss(trial)) for trial in alike]
        found = self._sampler.suggest(offered, tried if informed else [])
        params = {name: readable(value, offered[name]) for name, value in found.items()}
        return replace(base, params={**base.params, **params})

    def _new_features(self, base: Candidate, informed: bool) -> Candidate:
        """Every scorer and strategy is offered alone until it has had a trial."""
        sized = [selection for selection in self._space.selections if selection.scorer]
        choices = {str(s): s for s in self._untried() or sized or self._space.selections}
        by_selection, by_size = self._gains() if informed else ({}, {})
        selection = choices[self._sampler.one_of(list(choices), by_selection)]
        k = None
        if selection.scorer:
            grid = self._search.sizes[selection.strategy]
            most = max(self._search.fitter.feature_count, grid[-1])
            offered = {"k": FloatDistribution(grid[0], most, log=True)}
            tried = [({"k": size}, gain) for size, gain in by_size.items()]
            wanted = self._sampler.suggest(offered, tried)["k"]
            k = min(grid, key=lambda size: abs(math.log(size / wanted)))
        return replace(base, strategy=selection.strategy, scorer=selection.scorer, k=k)

    def _gains(self) -> tuple[dict[str, float], dict[int, float]]:
        """For each selection and each size, the best loss less that of its model's first trial."""
        first: dict[str, float] = {}
        by_selection: dict[str, float] = {}
        by_size: dict[int, float] = {}
        for trial in self._search.trials:
            own, loss = trial.candidate, self._loss(trial)
            if own.strategy and (own.scorer or own.model not in first):
                gain, name = (
                    loss - first.setdefault(own.model, loss),
                    str(Selection(own.strategy, own.scorer)),
                )
                by_selection[name] = min(gain, by_selection.get(name, math.inf))
                by_size[trial.size] = min(gain, by_size.get(trial.size, math.inf))
        return by_selection, by_size

    def _untried(self) -> list[Selection]:
        """Those that hold the most scorers and strategies that no trial has used."""
        candidates = [trial.candidate for trial in self._search.trials]
        tried = {None} | {name for own in candidates for name in (own.strategy, own.scorer)}
        novelty = {s: len({s.strategy, s.scorer} - tried) for s in self._space.selections}
        most = max(novelty.values())
        return [selection for selection, count in novelty.items() if count == most > 0]

    def _trials_of(self, model: str) -> list[Trial]:
        return [trial for trial in self._search.trials if trial.candidate.model == model]

    def _loss(self, trial: Trial) -> float:
        """A failed trial counts as the worst."""
        losses = self._search.losses
        return losses[trial.number] if trial.number in losses else max([0, *losses.values()])
