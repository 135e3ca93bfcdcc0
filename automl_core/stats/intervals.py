"""Intervals for a proportion and for a mean loss, with independent or cross-validated rows."""

from __future__ import annotations

import math
from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import betaincinv, ndtri, stdtrit

from automl_core.core.arrays import Floats, Ints
from automl_core.core.records import Estimate
from automl_core.core.rows import RowInfo

INSTABILITY = 1.5  # variance added per unit of disagreement between repeats; set by simulation
SINGLE_REPEAT = 2.0  # the variance factor when there are no repeats to measure that
SKEW = 2.0  # over the root of the rows, the share added to a loss's upper half; set by simulation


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


@dataclass(frozen=True, eq=False)
class Sampling:
    """How some held-out rows came about, which decides how much they prove."""

    confidence: float
    groups: Ints | None = None  # (rows,)
    independent: bool = False  # whether one model, which saw none of them, predicted them all
    resamples: int = 400  # of a bootstrap
    ordered: bool = False  # whether each fold is a period of time
    own_cut_offs: bool = False  # whether each fold's answers follow a threshold of its own
    reported: bool = False  # False in a search, which reads standard errors from the intervals

    def over(self, info: RowInfo) -> Sampling:
        """The same way of making intervals, for these rows."""
        return replace(self, groups=info.groups)

    def where(self, chosen: np.ndarray) -> Sampling:
        return self if self.groups is None else replace(self, groups=self.groups[chosen])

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
            return score_interval(float(hits.mean()), size, z)
        return score_interval(float(hits[among].mean()), size * float(among.mean()), z)

    def effective_size(self, hits: np.ndarray) -> tuple[float, float]:
        """How many independent rows (repeats, rows) true values are worth, and the quantile."""
        repeats, n = hits.shape
        share = float(hits.mean())
        spread = share * (1 - share)
        inflation = self.inflation
        if repeats > 1:
            disagreement = float(hits.var(axis=0, ddof=1).sum())
            inflation = 1 + INSTABILITY * min(1, (disagreement + 0.5) / (n * spread + 1))
        if self.groups is None:
            return n / inflation, critical(self.confidence)
        between, instability, count = _grouped_variances(hits.astype(float), self.groups)
        variance = between + INSTABILITY * instability if repeats > 1 else between * inflation
        size = min(n / inflation, spread / variance) if variance > 0 else count / inflation
        return size, critical(self.confidence, count - 1)

    def mean_loss(self, losses: Floats) -> Estimate:
        """The mean of (repeats, rows) losses. They are skewed, so the interval is in logs."""
        mean = float(losses.mean())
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
        rows, squares = influence.shape[1], (influence - influence.mean()) ** 2
        df, stretch = math.inf, 1.0
        if self.reported and squares.var() > 0:
            df, stretch = 2 * rows * squares.mean() ** 2 / squares.var(), 1 + SKEW / math.sqrt(rows)
        half = min(self.half_width(influence, df=df), 100)
        return Estimate(value, value / math.exp(half), value * math.exp(half * stretch))

    def half_width(
        self, values: Floats, least_variance: float = 0.0, df: float = math.inf
    ) -> float:
        """Of a t interval for the mean of (repeats, rows) values, on at most `df` degrees."""
        n = values.shape[1]
        variance = float(values.var(axis=1, ddof=1).mean()) / n if n > 1 else 1.0
        between, count = 0.0, float(n)
        if self.groups is not None:
            between, _, count = _grouped_variances(values, self.groups)
        variance = max(variance, between, least_variance)
        return critical(self.confidence, min(count - 1, df)) * math.sqrt(self.inflation * variance)

    def worth(self, chosen: np.ndarray, values: Floats) -> float:
        """How many independent rows the chosen are worth, to a mean of (repeats, rows) values.

        At worst, a group's rows count as one.
        """
        if self.groups is None:
            return float(chosen.sum())
        least = _grouped_variances(values[:, chosen], self.groups[chosen])[2]
        alone = replace(self, groups=None).half_width(values)
        share = (alone / self.half_width(values)) ** 2 if alone else 0.0
        return max(least, share * float(chosen.sum()))

    def bootstrap(self, statistic: Callable[[Ints], float | None], rows: int) -> Estimate | None:
        """The percentile interval of a function of some rows, widened as the others are.

        Whole groups are resampled. A statistic that is never negative keeps to that.
        """
        if (value := statistic(np.arange(rows))) is None:
            return None
        codes = np.unique(np.arange(rows) if self.groups is None else self.groups, False, True)[1]
        units, rng = codes.max() + 1, np.random.default_rng(0)
        counts = (rng.multinomial(units, np.full(units, 1 / units)) for _ in range(self.resamples))
        found = (statistic(np.repeat(np.arange(rows), drawn[codes])) for drawn in counts)
        values = [value, *(own for own in found if own is not None)]
        ends = np.quantile(values, [(1 - self.confidence) / 2, (1 + self.confidence) / 2])
        widening = math.sqrt(self.inflation) * critical(self.confidence, units - 1) / self.quantile
        low, high = (value + widening * (ends - value)).tolist()
        floor = 0.0 if min(values) >= 0 else -math.inf
        return Estimate(value, max(min(low, value), floor), max(high, value))


def _grouped_variances(losses: Floats, groups: Ints) -> tuple[float, float, float]:
    """The mean's variance from the draw of groups and from the repeats; Kish's count of groups."""
    _, codes, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    n = len(groups)
    count = n * n / float(sizes @ sizes)
    if len(sizes) < 2:
        return 0.0, 0.0, count
    totals = np.array([np.bincount(codes, repeat) for repeat in losses])
    residuals = totals - np.outer(losses.mean(axis=1), sizes)
    # A large group pulls the mean towards itself, which shrinks its own residual.
    between = float((residuals**2 / (1 - sizes / n)).sum(axis=1).mean()) / n**2
    instability = float(totals.var(axis=0, ddof=1).sum()) / n**2 if len(losses) > 1 else 0.0
    return between, instability, count
