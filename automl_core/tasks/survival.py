"""Predicting the time to an event. An output is (rows, times) risks of the event by each time.

The last time is the horizon, and the risk by then is the prediction.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Self

import numpy as np
from scipy.optimize import minimize

from automl_core.core.arrays import Floats, Ints, Targets
from automl_core.core.equation import Link
from automl_core.core.problems import AutoMLError, Problem, remedy
from automl_core.core.rows import RowInfo
from automl_core.core.settings import Settings
from automl_core.tasks.base import Answers, Decision, PerClass, Task
from automl_core.tasks.calibration import LEAST_SLOPE
from automl_core.tasks.censoring import at_risk, censoring_weights, kaplan_meier
from automl_core.tasks.horizon import check_horizon, choose_horizon

STEPS = 10  # evenly spaced times up to the horizon, over which the Brier score is integrated
FEWEST_CENSORED = 10  # a stratum with fewer rows would cost folds
FEWEST_FOLLOWED = 10  # rows at the horizon, each of which stands in for many censored ones
PRIOR = 0.1  # the penalty on a calibration's squared changes, which keeps them finite


@dataclass(frozen=True)
class RiskDecision(Decision):
    """A row's score, log(−log(1 − risk)) at the horizon, becomes slope × score + offset.

    Its hazard at every other time changes by the same factor.
    """

    follow_up: float  # the last time among the training rows
    slope: float = 1.0
    offset: float = 0.0

    def answer(self, output: Floats) -> Answers:
        if (self.slope, self.offset) != (1, 0):
            logs = log_hazards(output)
            output = risks_from(logs + (self.slope - 1) * logs[:, -1:] + self.offset) * (output > 0)
        return output[:, -1], output

    def rescaling(self, present: Ints) -> tuple[float, float]:
        return self.slope, self.offset

    def link(self, task: Task) -> Link:
        """The intercept holds the baseline hazard."""
        horizon = f"{task.times[-1]:.15g}"
        return Link(
            scores={"score": f"log cumulative hazard by {horizon}"},
            steps={"hazard": "exp(score)"},
            columns={"prediction": "1 - exp(-hazard)"},
            summary=f"The prediction is the risk of the event by {horizon}: 1 - exp(-exp(score)).",
            ratio="hazard ratio",
        )


class Survival(Task):
    name = "survival"
    decision_type = RiskDecision
    selection_metric = "integrated_brier"
    headline_metric = "concordance"
    method = "predict_risk"
    probabilistic = True

    @classmethod
    def of(cls, classes: tuple[str, ...], settings: Settings) -> Self:
        assert settings.horizon is not None
        earlier = [settings.horizon * step / STEPS for step in range(1, STEPS)]
        return cls(times=(*earlier, settings.horizon))

    @classmethod
    def resolve(cls, settings: Settings, y: Targets, classes: tuple[str, ...]) -> Settings:
        """`positive` named the event when the file was read."""
        return replace(settings, horizon=choose_horizon(y, settings.horizon))

    def at_times(self, times: Sequence[float], decision: Decision) -> Self:
        assert isinstance(decision, RiskDecision)
        for time in times:
            check_horizon(time, decision.follow_up)
        return replace(self, times=(*times, self.times[-1]))

    def strata(self, y: Targets) -> Ints | None:
        return y["event"].astype(np.intp) if (~y["event"]).sum() >= FEWEST_CENSORED else None

    def events(self, y: Targets) -> int:
        return int(y["event"].sum())

    def cases(self, y: Targets) -> int:
        return self.events(y)

    def problems(self, y: Targets, predicted: Targets) -> Iterator[Problem]:
        [followed], horizon = at_risk(y, self.times[-1:]), self.times[-1]
        if followed < FEWEST_FOLLOWED:
            message = (
                f"Only {followed} of the scored rows lasted until the horizon, {horizon:g}, so the "
                "figures at that time and the integrated Brier score cannot be trusted."
                if followed
                else f"Follow-up ends at {y['time'].max():g}, before the horizon, {horizon:g}. So "
                "nothing is scored at the horizon, and the integrated Brier score covers a shorter "
                "time than the nested one: do not compare them."
            )
            yield Problem.note(
                "short_follow_up", message, remedy("To search with an earlier one", horizon=None)
            )

    def row_shape(self, present: Ints) -> tuple[int, ...]:
        return (len(self.times),)

    def check_output(self, output: Floats) -> Floats:
        rising = super().check_output(output)[:, np.argsort(self.times)]
        if output.size and (output.min() < 0 or output.max() > 1 or np.diff(rising).min() < -1e-6):
            raise AutoMLError("The risks are outside 0 to 1, or fall as time goes on.")
        return output

    def to_scores(self, output: Floats) -> Floats:
        return log_hazards(output[:, -1:])

    def from_scores(self, scores: Floats) -> Floats:
        """The risk by the horizon alone, as one column."""
        return risks_from(scores)

    def residuals(self, y: Targets, output: Floats, weights: Floats | None = None) -> Floats:
        """The mean of the rows' squared errors is the integrated Brier score."""
        given = None if weights is None else weights.tobytes()
        happened, roots = _brier_terms(y.tobytes(), y.dtype, self.times, given)
        return np.asarray((output - happened) * roots)

    def constant_answers(self, y: Targets, weights: Floats | None = None) -> Iterator[Answers]:
        risks = kaplan_meier(y, self.times, weights)
        yield risks[-1:], risks[None]

    def decide(
        self,
        rows: RowInfo,
        output: Floats,
        per_class: PerClass | None,
        calibrate: bool = False,
        training: Targets | None = None,
        slope: float | None = None,
    ) -> RiskDecision:
        follow_up = float((rows.y if training is None else training)["time"].max())
        if not calibrate:
            return RiskDecision(follow_up)
        weights = rows.relative_weights
        happened, known = censoring_weights(rows.y, self.times, weights)
        known = known if weights is None else known * weights[:, None]
        return RiskDecision(follow_up, *_calibration(output, happened, known, slope))


def log_hazards(risks: Floats) -> Floats:
    """The log of the cumulative hazard: the scale on which a Cox model is linear."""
    return np.asarray(np.log(-np.log1p(-np.clip(risks, 1e-300, 1 - 1e-16))))


def risks_from(log_hazards: Floats) -> Floats:
    return np.asarray(-np.expm1(-np.exp(np.minimum(log_hazards, 10))))


@lru_cache(maxsize=2)
def _brier_terms(
    y: bytes, dtype: np.dtype, times: tuple[float, ...], weights: bytes | None
) -> tuple[Floats, Floats]:
    """What happened, and the root of its weight in the trapezoid rule. A search asks very often."""
    given = None if weights is None else np.frombuffer(weights)
    happened, known = censoring_weights(np.frombuffer(y, dtype), times, given)
    shares = np.convolve(np.diff(times), [0.5, 0.5]) / (times[-1] - times[0])
    return happened, np.sqrt(known * shares)


def _calibration(
    output: Floats, happened: Floats, weights: Floats, slope: float | None
) -> tuple[float, float]:
    """The slope and offset with the least weighted log loss, averaged over the times."""
    logs, weights = log_hazards(output), weights * (output > 0) / output.shape[1]
    centre = float(np.median(logs[:, -1]))
    scores = logs[:, -1] - centre

    def loss(change: Floats) -> tuple[float, Floats]:
        hazards = np.exp(np.clip(logs + (change[0] * scores + change[1])[:, None], -30, 6))
        losses = np.where(happened, -np.log(-np.expm1(-hazards)), hazards)
        slopes = (weights * np.where(happened, -hazards / np.expm1(hazards), hazards)).sum(axis=1)
        gradient = np.array([slopes @ scores, slopes.sum()]) + 2 * PRIOR * change
        return float(np.vdot(weights, losses) + PRIOR * change @ change), gradient

    bounds = [(slope - 1, slope - 1) if slope else (LEAST_SLOPE - 1, None), (None, None)]
    steeper, shift = minimize(loss, np.zeros(2), jac=True, bounds=bounds, tol=1e-8).x.tolist()
    return 1 + steeper, shift - steeper * centre
