"""Restricted cubic splines: curves that are straight beyond their outer knots."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.linalg import eigh

from automl_core.core.arrays import Floats

FEWEST_VALUES = 5  # distinct ones, for a curve
QUANTILES = {  # of the knots, by their number (Harrell, Regression Modeling Strategies, 2.4.6)
    3: (0.1, 0.5, 0.9),
    4: (0.05, 0.35, 0.65, 0.95),
    5: (0.05, 0.275, 0.5, 0.725, 0.95),
}


@dataclass(frozen=True, eq=False)
class Spline:
    """The columns that bend a standardised number z. Each mixes 1, z and each knot's (z − knot)₊³.

    In training they are uncorrelated with z and with each other. The smoothest comes first, with a
    variance of 1, and the others are smaller, so that a penalty prefers a gentle curve.
    """

    knots: Floats  # (knots,) in the user's units
    mixing: Floats  # (2 + knots, knots - 2)

    @classmethod
    def fit(cls, values: Floats, mean: float, gain: float) -> Self | None:
        """The spline of these (rows,) numbers, or None if too few of them are distinct."""
        values = values[~np.isnan(values)]
        if not gain or len(knots := _knots(values)) < 3:
            return None
        places = (knots - mean) * gain
        powers = _powers((values - mean) * gain, places)
        line, restricted = powers[:, :2], np.linalg.svd([np.ones(len(knots)), places])[2][2:].T
        bends = powers[:, 2:] @ restricted
        straight = np.linalg.solve(line.T @ line, line.T @ bends)
        bends -= line @ straight
        roughness = restricted.T @ np.abs(places - places[:, None]) ** 3 @ restricted
        variances, axes = eigh(bends.T @ bends / len(values), roughness)
        sizes = (np.maximum(variances, 1e-8 * variances[-1]) * variances[-1]) ** 0.25
        return cls(knots, np.vstack([-straight, restricted]) @ (axes / sizes)[:, ::-1])

    def transform(self, z: Floats, mean: float, gain: float) -> Floats:
        return _powers(z, (self.knots - mean) * gain) @ self.mixing


def _knots(values: Floats) -> Floats:
    """Three under 100 rows, four under 500 and then five, rounded so that they can be printed.

    Where ties would merge knots, each distinct value counts for the root of its number of rows.
    """
    distinct, counts = np.unique(values, return_counts=True)
    if len(distinct) < FEWEST_VALUES:
        return np.empty(0)
    shares = QUANTILES[min(3 + (len(values) >= 100) + (len(values) >= 500), len(distinct) - 2)]
    knots, roots = np.quantile(values, shares), np.sqrt(counts)
    if not np.diff(knots).all():
        knots = np.interp(shares, (roots.cumsum() - roots / 2) / roots.sum(), distinct)
    gap = max(np.diff(knots).min(), np.ptp(knots) / 1000)
    return np.unique([round(knot, 1 - math.floor(math.log10(gap))) for knot in knots.tolist()])


def _powers(z: Floats, places: Floats) -> Floats:
    above = np.maximum(z[:, None] - places, 0)
    return np.column_stack([np.ones(len(z)), z, above * above * above])
