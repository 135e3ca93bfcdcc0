"""Platt's recalibration, for any number of classes."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax

from automl_core.core.arrays import Floats, Targets

LEAST_SLOPE = 0.05  # it stays positive, so that the ranking of rows is kept
MOST_SLOPE = 100.0  # beyond this it would mostly magnify the offsets of the folds' models
SMALLEST = 1e-30  # stands for a probability of zero
PRIOR = 0.1  # the penalty on each squared offset, which holds those of very rare classes


@dataclass(frozen=True, eq=False)
class Calibration:
    """New log probabilities are slope × the old ones + each class's offset."""

    slope: float
    offsets: Floats  # (classes,)

    @classmethod
    def fit(
        cls, y: Targets, output: Floats, weights: Floats | None = None, slope: float | None = None
    ) -> Self:
        """Minimises log loss, at any given slope. As in Platt's method, the labels are smoothed by
        one row of each class, so that rows which happen to be separable do not give certainty.

        The slope turns about the mean row. About even odds, a steep slope for a rare class would
        need large offsets, which their penalty would prevent.
        """
        logs, classes = np.log(np.maximum(output, SMALLEST)), output.shape[1]
        logs -= logs.mean(axis=1, keepdims=True)
        centre = np.average(logs, axis=0, weights=weights)
        logs -= centre
        sizes = np.bincount(y, minlength=classes)
        doubt = 1 / (sizes[y] + 2)
        if weights is not None:  # the doubt of a heavy class must not swamp a light one
            typical = np.bincount(y, weights, classes) / np.maximum(sizes, 1)
            doubt *= typical[sizes > 0].min() / typical[y]
        others = (sizes > 0) * (1 - np.eye(classes)[y])
        targets = others * (doubt / np.maximum(others.sum(axis=1), 1))[:, None]
        targets[np.arange(len(y)), y] = 1 - targets.sum(axis=1)
        scale = 1.0 if weights is None else weights[:, None]
        targets *= scale

        def loss(values: Floats) -> tuple[float, Floats]:
            slope, offsets = values[0], values[1:]
            fitted = log_softmax(centre + slope * logs + offsets, axis=1)
            misses = scale * np.exp(fitted) - targets
            gradient = np.append(np.vdot(misses, logs), misses.sum(axis=0) + 2 * PRIOR * offsets)
            return float(PRIOR * offsets @ offsets - np.vdot(targets, fitted)), gradient

        slopes = (slope, slope) if slope else (LEAST_SLOPE, MOST_SLOPE)
        start, bounds = [slope or 1, *np.zeros(classes)], [slopes] + [(None, None)] * classes
        found = minimize(loss, start, jac=True, bounds=bounds, tol=1e-10).x
        return cls(float(found[0]), found[1:] + (1 - found[0]) * centre)

    def apply(self, output: Floats) -> Floats:
        scores = self.slope * np.log(np.maximum(output, SMALLEST)) + self.offsets
        return np.asarray(softmax(scores, axis=1))
