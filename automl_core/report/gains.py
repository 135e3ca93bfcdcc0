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
    events = held_out.actual == held_out.positive
    risks, lines = held_out.probabilities[:, :, held_out.positive], []
    prevalence, places = held_out.sampling.mean(events), _places(held_out)
    for share in SHARES:
        inside = _inside(places, share)
        found = held_out.sampling.where(events).proportion(inside[:, events])
        least = float(np.where(inside > 1e-9, risks, 1).min(axis=1).mean())
        lift = found.value / share
        lines.append(Gain(share, least, found, lift * prevalence, lift))
    return lines


def gains_curve(held_out: Predictions, shares: Floats) -> Floats:
    """The share of the events among each of these shares of the rows, the highest risks first."""
    events = held_out.actual == held_out.positive
    places, sampling = _places(held_out)[:, :, events], held_out.sampling.where(events)
    return np.array([sampling.mean(_inside(places, share)) for share in shares])


def _places(held_out: Predictions) -> Floats:
    """(2, repeats, rows) the shares of the rows with a higher risk, and with the same one."""
    places, weights = [], held_out.sampling.relative_weights(len(held_out.actual))
    for risks in held_out.probabilities[:, :, held_out.positive]:
        rank = np.unique(-risks, return_inverse=True)[1]
        tied = np.bincount(rank, weights) / weights.sum()
        places.append([(tied.cumsum() - tied)[rank], tied[rank]])
    return np.swapaxes(places, 0, 1)


def _inside(places: Floats, share: float) -> Floats:
    """How much of each row is in the top share. Equal risks at its edge have equal parts."""
    higher, tied = places
    return np.asarray(np.clip((share - higher) / tied, 0, 1))
