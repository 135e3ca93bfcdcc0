"""Censored times: Kaplan-Meier's curve, and weights that undo censoring.

Throughout, a row that is censored at some time has outlived the events of that time. `weights`
are those that the rows have already, if any.
"""

from collections.abc import Sequence
from typing import Literal, TypeAlias

import numpy as np

from automl_core.core.arrays import Floats, Ints, Targets

Times: TypeAlias = Sequence[float] | Floats


def at_risk(y: Targets, times: Times) -> Ints:
    """(times,) how many rows are still followed at each."""
    return len(y) - np.searchsorted(np.sort(y["time"]), times)


def kaplan_meier(y: Targets, times: Times, weights: Floats | None = None) -> Floats:
    """The risk of the event by each time.

    Parameters
    ----------
    y : array of shape (rows,)
        With the fields `event` and `time`.
    times : sequence of float
    weights : array of shape (rows,), optional

    Returns
    -------
    array of shape (times,)
    """
    moments, events, censored, later = _life_table(y, weights)
    return 1 - _product_limit(moments, events, censored + later, times, "right")


def still_followed(y: Targets, times: Times, weights: Floats | None = None) -> Floats:
    """(times,) the censoring curve: the chance that follow-up has not ended before each."""
    moments, _, censored, later = _life_table(y, weights)
    return _product_limit(moments, censored, later, times, "left")


def censoring_weights(
    y: Targets, times: Times, weights: Floats | None = None
) -> tuple[Floats, Floats]:
    """Whether the event came by each time, and the weight of knowing that.

    A row that was censored earlier weighs nothing. The others stand in for such rows, each by the
    inverse of its chance of being followed so long. The curve is that of these rows alone, and
    their `weights` enter only that. At a time after all follow-up has ended, only the events are
    known, so every weight is zero.

    Parameters
    ----------
    y : array of shape (rows,)
        With the fields `event` and `time`.
    times : sequence of float
    weights : array of shape (rows,), optional

    Returns
    -------
    happened, weights : arrays of shape (rows, times)
    """
    time, event = y["time"][:, None], y["event"][:, None]
    happened = event & (time <= times)
    at_event, common = np.split(still_followed(y, np.append(time, times), weights), [len(y)])
    known = (happened | (time >= times)) & (common > 0)
    chances = np.where(happened, at_event[:, None], common)
    return happened.astype(float), np.divide(1, chances, out=np.zeros(known.shape), where=known)


def _life_table(y: Targets, weights: Floats | None) -> tuple[Floats, Floats, Floats, Floats]:
    """The distinct times, the events and censored rows at each, and the rows after each."""
    moments, at = np.unique(y["time"], return_inverse=True)
    weights = np.ones(len(y)) if weights is None else weights
    events, censored = (np.bincount(at, weights * each) for each in (y["event"], ~y["event"]))
    later = np.append(np.cumsum((events + censored)[:0:-1])[::-1], 0.0)
    return moments, np.asarray(events, float), np.asarray(censored, float), later


def _product_limit(
    moments: Floats, ending: Floats, staying: Floats, times: Times, side: Literal["left", "right"]
) -> Floats:
    shares = np.divide(staying, staying + ending, out=np.ones(len(moments)), where=ending > 0)
    return np.asarray(np.cumprod(np.append(1.0, shares))[np.searchsorted(moments, times, side)])
