"""One search's in-memory Optuna study, in terms of candidates."""

from __future__ import annotations

import math
from typing import Any

import optuna
from optuna.distributions import (
    BaseDistribution,
    CategoricalDistribution,
    FloatDistribution,
    IntDistribution,
)
from optuna.trial import TrialState, create_trial

from automl_core.records import Candidate
from automl_core.search.space import Selection, Space, readable


class Study:
    """Parameters carry their model's name, so that one model's λ teaches nothing of another's."""

    def __init__(self, space: Space, sizes: dict[str, tuple[int, ...]], seed: int) -> None:
        self._space, self._sizes = space, sizes
        self._models = CategoricalDistribution(space.contenders)
        self._selections = CategoricalDistribution(range(len(space.selections)))
        sampler = optuna.samplers.TPESampler(
            seed=seed, n_startup_trials=2, multivariate=False, constant_liar=False
        )
        verbosity = optuna.logging.get_verbosity()
        optuna.logging.set_verbosity(optuna.logging.WARNING)
        self._study = optuna.create_study(sampler=sampler, study_name="search")
        optuna.logging.set_verbosity(verbosity)

    def ask(self) -> tuple[optuna.Trial, Candidate]:
        trial = self._study.ask()
        model = _suggest(trial, "model", self._models)
        selection = self._space.selections[_suggest(trial, "selection", self._selections)]
        k = None
        if selection.scorer:
            wanted = _suggest(trial, "k", self._k())
            k = int(_nearest(wanted, self._sizes[selection.strategy]))
        params = self._space.options(model)
        for name, distribution in self._distributions(model).items():
            params[name] = _suggest(trial, f"{model}.{name}", distribution)
        if path := self._space.path(model):
            name, values = path
            params[name] = _nearest(trial.params[f"{model}.{name}"], values)
        return trial, Candidate(model, params, selection.strategy, selection.scorer, k)

    def tell(self, trial: optuna.Trial, loss: float | None) -> None:
        """Without a loss the trial counts as pruned, which the sampler ranks last."""
        self._study.tell(trial, loss, TrialState.PRUNED if loss is None else TrialState.COMPLETE)

    def add(self, candidate: Candidate, loss: float | None) -> None:
        """Records a candidate that the sampler did not propose."""
        selection = Selection(candidate.strategy or "", candidate.scorer)
        known: dict[str, tuple[Any, BaseDistribution]] = {
            "model": (candidate.model, self._models),
            "selection": (self._space.selections.index(selection), self._selections),
        }
        if any(offered.scorer for offered in self._space.selections):
            # Taking every feature counts as the largest k, or the sampler would think it untried.
            known["k"] = (candidate.k or self._k().high, self._k())
        for name, distribution in self._distributions(candidate.model).items():
            if name in candidate.params:
                known[f"{candidate.model}.{name}"] = (candidate.params[name], distribution)
        trial = create_trial(
            state=TrialState.PRUNED if loss is None else TrialState.COMPLETE,
            value=loss,
            params={name: value for name, (value, _) in known.items()},
            distributions={name: distribution for name, (_, distribution) in known.items()},
        )
        self._study.add_trial(trial)

    def _k(self) -> FloatDistribution:
        sizes = [size for grid in self._sizes.values() for size in grid]
        return FloatDistribution(min(sizes), max(sizes), log=True)

    def _distributions(self, model: str) -> dict[str, BaseDistribution]:
        distributions = self._space.searched(model)
        if path := self._space.path(model):
            name, values = path
            distributions[name] = FloatDistribution(min(values), max(values), log=True)
        return distributions


def _suggest(trial: optuna.Trial, name: str, d: BaseDistribution) -> Any:
    if isinstance(d, FloatDistribution):
        return readable(trial.suggest_float(name, d.low, d.high, step=d.step, log=d.log), d)
    if isinstance(d, IntDistribution):
        return trial.suggest_int(name, d.low, d.high, step=d.step, log=d.log)
    assert isinstance(d, CategoricalDistribution)
    return trial.suggest_categorical(name, d.choices)


def _nearest(value: float, grid: tuple[float, ...]) -> float:
    return min(grid, key=lambda point: abs(math.log(point / value)))
