"""Cox regression: the partial likelihood as a loss, and the baseline hazard. Ties are Breslow's."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from automl_core.plugin import Floats, Ints, Matrix, Targets
from automl_plugins.base import Arrays
from automl_plugins.linear.losses import Local
from automl_plugins.numerics import dense, or_ones

BOUND = 100.0  # on a score's size, which only a feature that gives the outcome away reaches
LOWEST = -300.0  # a score this far below the highest counts as equal to it, so no risk set is empty


class PartialLikelihood:
    """Minus the mean log partial likelihood, plus half the square of the mean score.

    The likelihood ignores a shift of all scores. The second term gives a solver's free intercept
    one best value, and changes no coefficient. Scores beyond `BOUND` pay for their squares too.
    """

    intercept = np.zeros(1)

    def __init__(self, y: Targets, weights: Floats | None = None) -> None:
        self.weights = or_ones(weights, len(y))
        time, self.event = y["time"], y["event"] * self.weights
        self.moments, at = np.unique(time[y["event"]], return_inverse=True)
        self.events = np.bincount(at, self.event[y["event"]])
        self._latest_first = np.argsort(-time, kind="stable")
        self._ends = len(y) - 1 - np.searchsorted(np.sort(time), self.moments)
        self.passed = np.searchsorted(self.moments, time, "right")

    def over_risk_sets(self, values: Floats) -> Floats:
        """Return the (..., moments) sums of (..., rows) values over each event time's risk set."""
        return values.take(self._latest_first, axis=-1).cumsum(axis=-1).take(self._ends, axis=-1)

    def over_follow_up(self, values: Floats) -> Floats:
        """Return the (rows,) sums of (moments,) values over the times that each row is at risk."""
        return np.concatenate([[0.0], values.cumsum()]).take(self.passed)

    def at(self, scores: Floats) -> Local:
        rows, mean = scores.size, scores.sum() / scores.size
        shifted = np.maximum(scores[0] - scores.max(), LOWEST)
        hazards = np.exp(shifted) * self.weights
        totals = self.over_risk_sets(hazards)
        expected = hazards * self.over_follow_up(self.events / totals)
        beyond = scores - np.maximum(np.minimum(scores, BOUND), -BOUND)
        total = self.events @ np.log(totals) - self.event @ shifted + np.vdot(beyond, beyond) / 2
        slope, curvature = expected - self.event + mean + beyond, expected + (beyond != 0)
        roots = np.sqrt(self.events / rows) / totals
        value = total / rows + mean**2 / 2
        return _RiskSets(
            value, slope / rows, curvature / rows, loss=self, hazards=hazards, roots=roots
        )


@dataclass(slots=True, kw_only=True)
class _RiskSets(Local):
    """The Hessian is diag(curvature) less an outer product for each risk set, so rows are coupled.

    Sums over nested risk sets are cumulative sums, and no matrix of rows by rows is formed.
    """

    loss: PartialLikelihood
    hazards: Floats  # (rows,)
    roots: Floats  # (moments,) √(events / rows) over the risk set's total hazard

    def hessian(self, columns: Matrix, outputs: Ints) -> Floats:
        columns = dense(columns)
        rooted, means = columns * np.sqrt(self.curvature), columns.sum(axis=1) / columns.shape[1]
        shared = self.loss.over_risk_sets(columns * self.hazards) * self.roots
        # The factor keeps the difference positive despite rounding.
        return np.asarray(
            rooted @ rooted.T * (1 + 1e-13) - shared @ shared.T + means[:, None] * means
        )

    def times(self, change: Floats) -> Floats:
        shared = self.loss.over_risk_sets(change[0] * self.hazards) * self.roots * self.roots
        moved = self.curvature * change - self.hazards * self.loss.over_follow_up(shared)
        return np.asarray(moved + change.sum() / change.size**2, dtype=change.dtype)

    def by_row(self, design: Floats) -> tuple[Floats, Floats]:
        """Return what each row takes from the gradient when it leaves, and its Hessian's root.

        A row with the share p of a risk set moves the set's mean by p / (1 − p) of its distance
        from it. Score residuals take that as p, which is too little for a heavy row late in
        follow-up, so this takes p + p² + p³.
        """
        loss, rows = self.loss, design.shape[1]
        totals = loss.over_risk_sets(self.hazards)
        means = loss.over_risk_sets(design * self.hazards) / totals
        share = self.hazards / np.append(1.0, totals)[loss.passed]
        observed = loss.event * (design - np.pad(means, ((0, 0), (1, 0)))[:, loss.passed])

        def exposure(power: int) -> Floats:
            steps = loss.events / totals**power
            sums = design * loss.over_follow_up(steps) - [*map(loss.over_follow_up, means * steps)]
            return np.asarray(self.hazards**power * sums)

        gradients = sum(exposure(k) - share**k * observed for k in (1, 2, 3)) - observed
        roots = exposure(1) / (rows * np.sqrt(self.curvature.clip(1e-300)))
        return gradients.T / rows, roots.T[:, None]

    def single(self) -> Local:
        return self


@dataclass(frozen=True, eq=False)
class BaselineHazard(Arrays):
    """Breslow's cumulative hazard of a row whose score is `top`, after each event time."""

    moments: Floats
    cumulative: Floats
    top: float  # the highest training score, so that no exponential overflows

    @classmethod
    def fit(cls, loss: PartialLikelihood, scores: Floats) -> Self:
        top = float(scores.max())
        totals = loss.over_risk_sets(np.exp(np.maximum(scores - top, LOWEST)) * loss.weights)
        return cls(loss.moments, np.cumsum(loss.events / totals), top)

    def risks(self, scores: Floats, times: Floats) -> Floats:
        """Return the (rows, times) risks of the event by each time."""
        baseline = np.append(0.0, self.cumulative)[np.searchsorted(self.moments, times, "right")]
        ratios = np.exp(np.clip(scores - self.top, LOWEST, -LOWEST))
        return np.asarray(-np.expm1(-ratios[:, None] * baseline))


def expected_events(y: Targets, weights: Floats | None = None) -> Floats:
    """Return Nelson and Aalen's cumulative hazard at the end of each row's follow-up."""
    loss = PartialLikelihood(y, weights)
    return loss.over_follow_up(loss.events / loss.over_risk_sets(loss.weights))
