"""Censored times: Kaplan-Meier's curve, and weights that undo censoring.

Throughout, a row that is censored at some time has outlived the events of that time.
"""

from collections.abc import Sequence

import numpy as np

from automl_core.core.arrays import Floats, Ints, Targets


def at_risk(y: Targets, times: Sequence[float] | Floats) -> Ints:
    """(times,) how many rows are still followed at each."""
    return len(y) - np.searchsorted(np.sort(y["time"]), times)


def kaplan_meier(y: Targets, times: Sequence[float] | Floats) -> Floats:
    """(times,) the risk of the event by each."""
    moments, events = np.unique(y["time"][y["event"]], return_counts=True)
    survival = np.cumprod(np.append(1.0, 1 - events / at_risk(y, moments)))
    return np.asarray(1 - survival[np.searchsorted(moments, times, "right")])


def still_followed(y: Targets, times: Sequence[float] | Floats) -> Floats:
    """(times,) the censoring curve: the chance that follow-up has not ended before each."""
    moments, censored = np.unique(y["time"][~y["event"]], return_counts=True)
    later = len(y) - np.searchsorted(np.sort(y["time"]), moments, "right")
    curve = np.cumprod(np.append(1.0, later / (later + censored)))
    return np.asarray(curve[np.searchsorted(moments, times)])


def censoring_weights(y: Targets, times: Sequence[float] | Floats) -> tuple[Floats, Floats]:
    """(rows, times) whether the event came by each time, and the weight of knowing that.

    A row that was censored earlier weighs nothing. The others stand in for such rows, each by the
    inverse of its chance of being followed so long. The curve is that of these rows alone.
    At a time after all follow-up has ended, only the events are known, so every weight is zero.
    """
    time, event = y["time"][:, None], y["event"][:, None]
    happened = event & (time <= times)
    own, common = np.split(still_followed(y, np.append(time, times)), [len(y)])
    known = (happened | (time >= times)) & (common > 0)
    chances = np.where(happened, own[:, None], common)
    return happened.astype(float), np.divide(1, chances, out=np.zeros(known.shape), where=known)
