"""Widening an interval where folds differ by more than their rows: in time, or in cut-offs."""

import math
from collections.abc import Sequence

import numpy as np

from automl_core.core.records import Estimate
from automl_core.stats.intervals import critical


def for_one_more(pooled: Estimate, folds: Sequence[float], confidence: float) -> Estimate:
    """Adds the variance between the folds' values that the pooled interval does not explain.

    The next period, or the final model's cut-off, is taken as one more draw, as in a
    meta-analysis's prediction interval. A metric that has kept above 0, or below 1, keeps to that.
    """
    if (count := len(folds)) < 2:
        return pooled
    within = count * ((pooled.high - pooled.low) / (2 * critical(confidence))) ** 2
    between = max(float(np.var(folds, ddof=1)) - within, 0)
    spread = critical(confidence, count - 1) * math.sqrt(between * (1 + 1 / count))
    low = pooled.value - math.hypot(pooled.value - pooled.low, spread)
    high = pooled.value + math.hypot(pooled.high - pooled.value, spread)
    return Estimate(
        pooled.value,
        max(low, 0.0) if min(*folds, pooled.low) >= 0 else low,
        min(high, 1.0) if max(*folds, pooled.high) <= 1 else high,
    )
