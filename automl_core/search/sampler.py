"""Optuna's sampler, as a function from what was tried to what to try next."""

from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
import optuna
from optuna.distributions import BaseDistribution, CategoricalDistribution
from optuna.trial import FrozenTrial, create_trial

Point: TypeAlias = Mapping[str, Any]
Tried: TypeAlias = Sequence[tuple[Point, float]]

BEST, LATEST = 25, 75  # of a long history, the points that the sampler is told of


def new_sampler(seed: int, joint: bool) -> optuna.samplers.BaseSampler:
    joining: dict[str, Any] = {} if joint else {"multivariate": False}
    return optuna.samplers.TPESampler(seed=seed, n_startup_trials=1, constant_liar=False, **joining)


class Sampler:
    """Each question has its own small study, so that what is on offer can change.

    Optuna's joint sampler remembers its search space, so it serves one question. Making it is slow.
    """

    def __init__(self, seed: int) -> None:
        self._rng = np.random.default_rng(seed)
        self._single = self._new(joint=False)

    def suggest(self, offered: Mapping[str, BaseDistribution], tried: Tried) -> dict[str, Any]:
        """A value for each name, given earlier points with their losses."""
        sampler = self._new(joint=True) if len(offered) > 1 else self._single
        verbosity = optuna.logging.get_verbosity()
        optuna.logging.set_verbosity(optuna.logging.WARNING)
        study = optuna.create_study(sampler=sampler, study_name="search", direction="minimize")
        optuna.logging.set_verbosity(verbosity)
        told = [*sorted(tried[:-LATEST], key=lambda pair: pair[1])[:BEST], *tried[-LATEST:]]
        study.add_trials(filter(None, (_trial(point, loss, offered) for point, loss in told)))
        return study.ask(dict(offered)).params

    def one_of(self, choices: Sequence[str], losses: Mapping[str, float]) -> str:
        if len(choices) == 1:
            return choices[0]
        tried = [({"choice": name}, loss) for name, loss in losses.items()]
        return str(self.suggest({"choice": CategoricalDistribution(choices)}, tried)["choice"])

    def _new(self, joint: bool) -> optuna.samplers.BaseSampler:
        return new_sampler(int(self._rng.integers(2**32)), joint)


def _trial(
    point: Point, loss: float, offered: Mapping[str, BaseDistribution]
) -> FrozenTrial | None:
    """None for a point that lies outside what is on offer."""
    try:
        params = {name: point[name] for name in offered}
        return create_trial(params=params, distributions=dict(offered), value=loss)
    except ValueError:
        return None
