"""What acting on only the highest risks would find, from held-out predictions of two classes."""

from dataclasses import dataclass

import numpy as np

from automl_core.core.arrays import Floats
from automl_core.core.records import Estimate
from automl_core.stats.predictions import Predictions

SHARES = (0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.75)


@dataclass(frozen=True)
class Gain:
    """The top rows by risk."""

    rows: float  # their share of all the rows
    least_risk: float
    events: Estimate  # the share of all the events that is among them
    rate: float  # the share of them that are events
    lift: float  # that, over the share of all the rows that are


def gains(held_out: Predictions | None) -> list[Gain]:
    """A line for each of SHARES. There is none unless the rows have both of two classes."""
    if held_out is None or held_out.classes != 2 or not np.ptp(held_out.actual):
        return []
    events, weights = held_out.actual == held_out.positive, weights_of(held_out)
    risks, lines = held_out.probabilities[:, :, held_out.positive], []
    prevalence, places = float(np.average(events, weights=weights)), _places(risks, weights)
    for share in SHARES:
        inside = _inside(places, share)
        found = held_out.sampling.where(events).proportion(inside[:, events])
        least = float(np.where(inside > 1e-9, risks, 1).min(axis=1).mean())
        lift = found.value / share
        lines.append(Gain(share, least, found, lift * prevalence, lift))
    return lines


def gains_curve(held_out: Predictions, shares: Floats) -> Floats:
    """The share of the events among each of these shares of the rows, the highest risks first."""
    events, weights = held_out.actual == held_out.positive, weights_of(held_out)
    places = _places(held_out.probabilities[:, :, held_out.positive], weights)[:, :, events]
    found = [_inside(places, share).mean(axis=0) @ weights[events] for share in shares]
    return np.array(found) / weights[events].sum()


def weights_of(held_out: Predictions) -> Floats:
    """(rows,) how much each counts."""
    weights = getattr(held_out.sampling, "weights", None)
    return np.ones(len(held_out.actual)) if weights is None else weights


def _places(risks: Floats, weights: Floats) -> Floats:
    """(2, repeats, rows) the shares of the rows with a higher risk, and with the same one."""
    places = []
    for own in risks:
        rank = np.unique(-own, return_inverse=True)[1]
        tied = np.bincount(rank, weights) / weights.sum()
        places.append([(tied.cumsum() - tied)[rank], tied[rank]])
    return np.swapaxes(places, 0, 1)


def _inside(places: Floats, share: float) -> Floats:
    """How much of each row is in the top share. Equal risks at its edge have equal parts."""
    higher, tied = places
    return np.asarray(np.clip((share - higher) / tied, 0, 1))
