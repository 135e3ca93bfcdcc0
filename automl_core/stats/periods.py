"""Widening an interval from time-ordered folds, so that it speaks of the next period."""

import math
from collections.abc import Sequence

import numpy as np

from automl_core.records import Estimate
from automl_core.stats.intervals import critical


def for_next_period(pooled: Estimate, periods: Sequence[Estimate], confidence: float) -> Estimate:
    """Adds the variance between periods that their own intervals do not explain.

    The next period is taken as one more draw, as in a meta-analysis's prediction interval. A
    metric whose intervals all keep above 0, or below 1, keeps to that.
    """
    if (count := len(periods)) < 2:
        return pooled
    values, lows, highs = np.array([(own.value, own.low, own.high) for own in periods]).T
    within = np.mean(((highs - lows) / (2 * critical(confidence))) ** 2)
    between = max(float(values.var(ddof=1) - within), 0)
    spread = critical(confidence, count - 1) * math.sqrt(between * (1 + 1 / count))
    low = pooled.value - math.hypot(pooled.value - pooled.low, spread)
    high = pooled.value + math.hypot(pooled.high - pooled.value, spread)
    return Estimate(
        pooled.value,
        max(low, 0.0) if min(*lows, pooled.low) >= 0 else low,
        min(high, 1.0) if max(*highs, pooled.high) <= 1 else high,
    )
