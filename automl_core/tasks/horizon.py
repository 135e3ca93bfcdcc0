"""The horizon: the time by which a survival run predicts the risk of the event."""

import math

import numpy as np

from automl_core.core.arrays import Targets
from automl_core.core.problems import AutoMLError, remedy
from automl_core.tasks.censoring import at_risk, still_followed

FEWEST_EVENTS = 5
ROUND = (1, 1.2, 1.5, 2, 2.5, 3, 4, 5, 6, 8)  # times a power of ten
AT_RISK = 0.15  # the share of rows that the usual horizon leaves at risk, at the least


def choose_horizon(y: Targets, asked: float | None) -> float:
    """The horizon that was asked for, or the usual one. A search needs some events by then."""
    too_few = f"Too few events: a search needs {FEWEST_EVENTS}, and there are"
    if (events := y["event"].sum()) < FEWEST_EVENTS:
        other = remedy("If another value means the event", positive=None)
        raise AutoMLError(f"{too_few} {events}. Add rows.", other)
    if not y["time"].any():
        raise AutoMLError("Every time is 0. The target must be the time until the event.")
    horizon = usual_horizon(y) if asked is None else float(asked)
    check_horizon(horizon, y["time"].max())
    if (events := _events_by(y, horizon)) < FEWEST_EVENTS:
        message = f"{too_few} {events} by {horizon:g}. Give a later time."
        raise AutoMLError(message, option="horizon")
    return horizon


def usual_horizon(y: Targets) -> float:
    """The latest round time within the median follow-up that leaves enough rows at risk.

    If too few events come by then, it is the first round time by which enough do.
    """
    positive = y["time"][y["time"] > 0]
    first, last = positive.min(), positive.max()
    powers = range(math.floor(math.log10(first)), math.floor(math.log10(last)) + 1)
    rounded = [float(f"{digits}e{power}") for power in powers for digits in ROUND]
    whole = not (positive % 1).any()
    times = np.array([t for t in rounded if t <= last and not (whole and t % 1)])
    times = times[_events_by(y, times) >= FEWEST_EVENTS]
    supported = (still_followed(y, times) >= 0.5) & (at_risk(y, times) >= AT_RISK * len(y))
    if supported.any():
        return float(times[supported][-1])
    return float(times[0] if len(times) else last)


def check_horizon(horizon: float, follow_up: float) -> None:
    if not horizon > 0:
        raise AutoMLError(
            f"It must be a positive time, in the target's units: {horizon:g}.", option="horizon"
        )
    if horizon > follow_up:
        raise AutoMLError(
            f"{horizon:g} is beyond the follow-up, which ends at {follow_up:g}, so these rows say "
            f"nothing of the risk by then. Give an earlier time, in the target's units.",
            option="horizon",
        )


def _events_by(y: Targets, times: np.ndarray | float) -> np.ndarray:
    return np.asarray(np.searchsorted(np.sort(y["time"][y["event"]]), times, "right"))
