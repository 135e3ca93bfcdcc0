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


def new_sampler(seed: int) -> optuna.samplers.BaseSampler:
    return optuna.samplers.TPESampler(seed=seed, n_startup_trials=1, constant_liar=False)


def suggest(
    rng: np.random.Generator, offered: Mapping[str, BaseDistribution], tried: Tried
) -> dict[str, Any]:
    """A value for each name, given earlier points with their losses.

    Each question has its own small study and sampler, so that what is on offer can change.
    """
    sampler = new_sampler(int(rng.integers(2**32)))
    verbosity = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    study = optuna.create_study(sampler=sampler, study_name="search", direction="minimize")
    optuna.logging.set_verbosity(verbosity)
    told = [*sorted(tried[:-LATEST], key=lambda pair: pair[1])[:BEST], *tried[-LATEST:]]
    study.add_trials(filter(None, (_trial(point, loss, offered) for point, loss in told)))
    return study.ask(dict(offered)).params


def _trial(
    point: Point, loss: float, offered: Mapping[str, BaseDistribution]
) -> FrozenTrial | None:
    """None for a point that lies outside what is on offer."""
    try:
        params = {name: point[name] for name in offered}
        return create_trial(params=params, distributions=dict(offered), value=loss)
    except ValueError:
        return None


def one_of(rng: np.random.Generator, choices: Sequence[str], losses: Mapping[str, float]) -> str:
    if len(choices) == 1:
        return choices[0]
    tried = [({"choice": name}, loss) for name, loss in losses.items()]
    return str(suggest(rng, {"choice": CategoricalDistribution(choices)}, tried)["choice"])
