"""Values in a parameter's range."""

import math
from typing import Any

from optuna.distributions import (
    BaseDistribution,
    CategoricalDistribution,
    FloatDistribution,
    IntDistribution,
)


def middle(distribution: BaseDistribution) -> Any:
    """The value that a parameter starts with: its range's middle, or its first choice."""
    if isinstance(distribution, CategoricalDistribution):
        return distribution.choices[0]
    assert isinstance(distribution, FloatDistribution | IntDistribution)
    low, high = distribution.low, distribution.high
    value = math.sqrt(low * high) if distribution.log else (low + high) / 2
    if isinstance(distribution, FloatDistribution) and not distribution.step:
        return readable(value, distribution)
    step = distribution.step or 1
    return low + step * round((value - low) / step)


def readable(value: Any, distribution: BaseDistribution) -> Any:
    """Two significant digits of the range, so that near-equal proposals are one trial."""
    if (
        not isinstance(distribution, FloatDistribution)
        or distribution.step
        or distribution.single()
    ):
        return value
    scale = value if distribution.log else distribution.high - distribution.low
    rounded = round(value, 1 - math.floor(math.log10(scale)))
    return min(max(rounded, distribution.low), distribution.high)
