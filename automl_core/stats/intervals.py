"""Intervals for a proportion and for a mean loss, with independent or cross-validated rows."""

from __future__ import annotations

import math
from bisect import bisect_left
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import betaincinv, ndtri, stdtrit

from automl_core.core.arrays import Floats, Ints, average
from automl_core.core.records import Estimate
from automl_core.core.rows import RowInfo

INSTABILITY = 1.5  # variance added per unit of disagreement between repeats; set by simulation
SINGLE_REPEAT = 2.0  # the variance factor when there are no repeats to measure that
SKEW = 2.0  # over the root of the rows, the share added to a loss's upper half; set by simulation
UPPER_DF = 8  # the fewest for that half: a loss that decides a mean has already raised it


def critical(confidence: float, df: float = math.inf) -> float:
    """The two-sided quantile of Student's t; by default, of the normal distribution."""
    tail = (1 + confidence) / 2
    return float(ndtri(tail) if math.isinf(df) else stdtrit(max(df, 1), tail))


def normal(errors: float, n: float, confidence: float = 0.95) -> Estimate:
    """The textbook e ± z·√(e(1-e)/n). It is too narrow under 30 rows, and near 0 or 1."""
    e = errors / n
    half = critical(confidence) * math.sqrt(e * (1 - e) / n)
    return Estimate(e, max(e - half, 0.0), min(e + half, 1.0))


def wilson(errors: float, n: float, confidence: float = 0.95) -> Estimate:
    return score_interval(errors / n, n, critical(confidence))


def exact(errors: float, n: float, confidence: float = 0.95) -> Estimate:
    """Clopper and Pearson's interval."""
    tail = (1 - confidence) / 2
    low = betaincinv(errors, n - errors + 1, tail) if errors > 0 else 0
    high = betaincinv(errors + 1, n - errors, 1 - tail) if errors < n else 1
    return Estimate(errors / n, float(low), float(high))


def rows_needed(
    error: float,
    width: float,
    confidence: float = 0.95,
    method: Callable[[float, float, float], Estimate] = wilson,
) -> int:
    """The fewest independent rows for which the interval, from end to end, is at most `width`."""

    def suffices(n: int) -> bool:
        interval = method(error * n, n, confidence)
        return interval.high - interval.low <= width

    enough = next((2**power for power in range(62) if suffices(2**power)), 2**62)
    return bisect_left(range(enough), True, lo=enough // 2 + 1, key=suffices)


def score_interval(share: float, size: float, z: float) -> Estimate:
    """Wilson's interval: every p within z of its own standard errors from `share`."""
    pull = z * z / size
    centre = (share + pull / 2) / (1 + pull)
    half = math.sqrt(pull * share * (1 - share) + pull * pull / 4) / (1 + pull)
    low, high = centre - half if share > 0 else 0.0, centre + half if share < 1 else 1.0
    return Estimate(share, low, high)


def for_one_more(pooled: Estimate, folds: Sequence[float], confidence: float) -> Estimate:
    """The interval with the variance between the folds' values that it does not yet explain.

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


@dataclass(frozen=True, eq=False)
class Sampling:
    """How some held-out rows came about, which decides how much they prove."""

    confidence: float
    groups: Ints | None = None  # (rows,)
    independent: bool = False  # whether one model, which saw none of them, predicted them all
    resamples: int = 400  # of a bootstrap
    ordered: bool = False  # whether each fold is a period of time
    cut_off_by_fold: bool = False  # whether each fold's answers follow a threshold of its own
    reported: bool = False  # False in a search, which reads standard errors from the intervals
    weights: Floats | None = None  # (rows,) of any scale

    def over(self, info: RowInfo) -> Sampling:
        """The same way of making intervals, for these rows."""
        return replace(self, groups=info.groups, weights=info.weights)

    def where(self, chosen: np.ndarray) -> Sampling:
        """Of some rows, by position or by mask."""
        if self._plain:
            return self
        groups = None if self.groups is None else self.groups[chosen]
        weights = None if self.weights is None else self.weights[chosen]
        return replace(self, groups=groups, weights=weights)

    def units(self, rows: int) -> Ints:
        """(rows,) each row's group or, with no groups, the row itself, numbered from 0."""
        if self.groups is None:
            return np.arange(rows)
        return np.unique(self.groups, return_inverse=True)[1]

    def mean(self, values: np.ndarray) -> float:
        """Of (rows,) or (repeats, rows) values, under the rows' weights."""
        return average(values, self.weights)

    def relative_weights(self, rows: int) -> Floats:
        """(rows,) with a mean of 1."""
        return np.ones(rows) if self.weights is None else self.weights / self.weights.mean()

    def size(self, chosen: np.ndarray) -> float:
        """Kish's effective number of the (rows,) or (repeats, rows) true cells, in one repeat."""
        if self.weights is None:
            return float(chosen.mean() * chosen.shape[-1])
        total, squares = (float((chosen @ w).mean()) for w in (self.weights, self.weights**2))
        return total**2 / squares if squares else 0.0

    @property
    def quantile(self) -> float:
        """The normal distribution's, for this confidence."""
        return critical(self.confidence)

    @property
    def inflation(self) -> float:
        """Cross-validated rows also train each other's models, so they count for less."""
        return 1.0 if self.independent else SINGLE_REPEAT

    def proportion(self, hits: np.ndarray, among: np.ndarray | None = None) -> Estimate:
        """The share of (repeats, rows) true values, by Wilson on an effective sample size.

        The cells that `among` marks count for as much as they do in the whole.
        """
        size, z = self.effective_size(hits)
        if among is None:
            return score_interval(1.0 if (hits == 1).all() else self.mean(hits), size, z)
        share = self.mean(hits & among) / self.mean(among)
        return score_interval(share, size * self.size(among) / self.size(np.ones_like(among)), z)

    def effective_size(self, hits: np.ndarray) -> tuple[float, float]:
        """How many independent rows (repeats, rows) true values are worth, and the quantile."""
        repeats, n = len(hits), self.size(np.ones(hits.shape[1], dtype=bool))
        share = min(self.mean(hits), 1.0)
        spread = share * (1 - share)
        inflation = self.inflation
        if repeats > 1:
            disagreement = n * self.mean(hits.var(axis=0, ddof=1))
            inflation = 1 + INSTABILITY * min(1, (disagreement + 0.5) / (n * spread + 1))
        if self._plain:
            return n / inflation, critical(self.confidence)
        between, instability, count = self._variances(hits.astype(float))
        variance = between + INSTABILITY * instability if repeats > 1 else between * inflation
        varied = variance > 1e-24  # where every row is alike, weights leave a rounding error
        size = min(n / inflation, spread / variance) if varied else count / inflation
        return size, critical(self.confidence, count - 1)

    def mean_loss(self, losses: Floats) -> Estimate:
        """The mean of (repeats, rows) losses. They are skewed, so the interval is in logs."""
        mean = self.mean(losses)
        if mean <= 0:
            return Estimate(0.0, 0.0, 0.0)
        factor = math.exp(min(self.half_width(losses / mean), 100))
        return Estimate(mean, mean / factor, mean * factor)

    def unbounded_loss(self, value: float, influence: Floats) -> Estimate:
        """A mean loss, or a ratio of two, from each (repeats, rows) cell's influence on its log.

        A few large losses can decide it. A sample that has them is unsure of its own variance, so
        the degrees of freedom are Satterthwaite's, from the kurtosis. One that lacks them looks
        both better and steadier than its population, so the upper half is the longer.
        """
        rows = influence.shape[1]
        squares = (self.relative_weights(rows) * (influence - self.mean(influence))) ** 2
        df, stretch = math.inf, 1.0
        if self.reported and squares.var() > 0:
            df = 2 * rows * squares.mean() ** 2 / squares.var()
            stretch = 1 + SKEW / math.sqrt(self.size(np.ones(rows, dtype=bool)))
        below, above = (min(self.half_width(influence, df=d), 100) for d in (df, max(df, UPPER_DF)))
        return Estimate(value, value / math.exp(below), value * math.exp(above * stretch))

    def half_width(
        self, values: Floats, least_variance: float = 0.0, df: float = math.inf
    ) -> float:
        """Of a t interval for the mean of (repeats, rows) values, on at most `df` degrees."""
        n = values.shape[1]
        variance = float(values.var(axis=1, ddof=1).mean()) / n if n > 1 else 1.0
        between, count = 0.0, float(n)
        if not self._plain:
            between, _, count = self._variances(values)
        if self.weights is not None and n > 1:
            variance = replace(self, groups=None)._variances(values)[0]
        variance = max(variance, between, least_variance)
        return critical(self.confidence, min(count - 1, df)) * math.sqrt(self.inflation * variance)

    def worth(self, chosen: np.ndarray, values: Floats) -> float:
        """How many independent rows the chosen are worth, to a mean of (repeats, rows) values.

        At worst, a group's rows count as one.
        """
        if self.groups is None:
            return self.size(chosen)
        least = self.where(chosen)._variances(values[:, chosen])[2]
        alone = replace(self, groups=None).half_width(values)
        share = (alone / self.half_width(values)) ** 2 if alone else 0.0
        return max(least, share * self.size(chosen))

    def bootstrap(self, statistic: Callable[[Ints], float | None], rows: int) -> Estimate | None:
        """The percentile interval of a function of some rows, widened as the others are.

        Whole groups are resampled. A statistic that is never negative keeps to that.
        """
        if (value := statistic(np.arange(rows))) is None:
            return None
        codes = self.units(rows)
        units, rng = codes.max() + 1, np.random.default_rng(0)
        counts = (rng.multinomial(units, np.full(units, 1 / units)) for _ in range(self.resamples))
        found = (statistic(np.repeat(np.arange(rows), drawn[codes])) for drawn in counts)
        values = [value, *(each for each in found if each is not None)]
        ends = np.quantile(values, [(1 - self.confidence) / 2, (1 + self.confidence) / 2])
        widening = math.sqrt(self.inflation) * critical(self.confidence, units - 1) / self.quantile
        low, high = (value + widening * (ends - value)).tolist()
        floor = 0.0 if min(values) >= 0 else -math.inf
        return Estimate(value, max(min(low, value), floor), max(high, value))

    @property
    def _plain(self) -> bool:
        return self.groups is None and self.weights is None

    def _variances(self, losses: Floats) -> tuple[float, float, float]:
        """The mean's variance from the draw of units and from the repeats; Kish's count of units.

        A unit is a group, or else a row. The first is the sandwich form.
        """
        n = losses.shape[1]
        weights, codes = self.relative_weights(n), self.units(n)
        sizes = np.bincount(codes, weights)
        count = n * n / float(sizes @ sizes)
        if len(sizes) < 2:
            return 0.0, 0.0, count
        totals = np.array([np.bincount(codes, weights * repeat) for repeat in losses])
        residuals = totals - np.outer(totals.sum(axis=1) / n, sizes)
        # A large unit pulls the mean towards itself, which shrinks its own residual.
        between = float((residuals**2 / np.maximum(1 - sizes / n, 1e-9)).sum(axis=1).mean()) / n**2
        instability = float(totals.var(axis=0, ddof=1).sum()) / n**2 if len(losses) > 1 else 0.0
        return between, instability, count
