"""A parameter's range, which is an Optuna distribution, and values in it."""

import math
from collections.abc import Sequence
from typing import Any

import optuna
from optuna.distributions import (
    BaseDistribution,
    CategoricalDistribution,
    FloatDistribution,
    IntDistribution,
)


def ends(d: BaseDistribution) -> Sequence[Any]:
    """A range's two ends, or every choice."""
    if isinstance(d, FloatDistribution | IntDistribution):
        return d.low, d.high
    assert isinstance(d, CategoricalDistribution)
    return d.choices


def middle(d: BaseDistribution) -> Any:
    """The value that a parameter starts with: its range's middle, or its first choice."""
    if not isinstance(d, FloatDistribution | IntDistribution):
        return ends(d)[0]
    value = math.sqrt(d.low * d.high) if d.log else (d.low + d.high) / 2
    return d.low + d.step * round((value - d.low) / d.step) if d.step else readable(value, d)


def readable(value: Any, d: BaseDistribution) -> Any:
    """Two significant digits of the range, so that near-equal proposals are one trial."""
    if not isinstance(d, FloatDistribution) or d.step or d.single():
        return value
    scale = value if d.log else d.high - d.low
    return min(max(round(value, 1 - math.floor(math.log10(scale))), d.low), d.high)


def spanning(values: Sequence[Any], only: Any = None) -> BaseDistribution:
    """The log range of these positive values, or the part of it that is `only` one of them."""
    kind = IntDistribution if all(isinstance(value, int) for value in values) else FloatDistribution
    return kind(only or min(values), only or max(values), log=True)


def suggest(trial: optuna.Trial, name: str, d: BaseDistribution) -> Any:
    if isinstance(d, FloatDistribution):
        return trial.suggest_float(name, d.low, d.high, step=d.step, log=d.log)
    if isinstance(d, IntDistribution):
        return trial.suggest_int(name, d.low, d.high, step=d.step, log=d.log)
    return trial.suggest_categorical(name, ends(d))
