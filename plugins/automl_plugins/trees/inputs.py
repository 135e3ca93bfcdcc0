"""What boosting learns before its first tree: a linear model, and a number for each level."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy import sparse as sp

from automl_core.plugin import Floats, Ints, Matrix
from automl_plugins.base import Arrays
from automl_plugins.linear.l2 import l2_path
from automl_plugins.linear.losses import Loss
from automl_plugins.numerics import column_moments

LAMBDAS = (0.3, 0.03)  # the linear model's; the first is only a warm start
CLIP = 3.0  # standard deviations, beyond which the linear model is flat
MANY_LEVELS = 10  # with more, a level's coefficient would mostly repeat its own rows' targets
PRIOR_ROWS = 5  # shrink a level's mean slope towards zero
MOST_NUMBERS = 3  # that stand for one level, however many classes there are
MISSING = -1e300  # below any value, so that a split can set missing cells apart


@dataclass(frozen=True, eq=False)
class TreeInputs(Arrays):
    """Turns a matrix of values and codes into quantities with no missing cell, and linear scores.

    A column with missing cells appears twice, once negated, so that they can join either end. A
    level becomes its coefficient in the linear model or, among many levels, its rows' mean slope.
    """

    levels: Ints  # (columns,) 0 for a quantity
    incomplete: Ints  # the quantities that had missing cells
    moments: Floats  # (2, quantities) means and 1/sd
    weights: Floats  # (1 + quantities + all levels, outputs) the linear model's, intercept first
    numbers: Floats  # (all levels, numbers); each column's last level is the missing cell

    @classmethod
    def fit(
        cls, X: Floats, levels: Ints, loss: Loss, row_weights: Floats
    ) -> tuple[TreeInputs, Floats, Floats]:
        """Return the fitted inputs, and their transform of these rows, which must be shuffled.

        But here a row's mean slope comes only from the rows before it. If its own target took
        part, the trees would trust that column more than new rows bear out.
        """
        levels = np.where(levels > 2, levels, 0)  # two levels are in order as they are
        values, codes = _split(X, levels)
        incomplete = np.flatnonzero(np.isnan(values).any(axis=0))
        centres, sds = column_moments(values, row_weights)
        moments = np.stack([centres, 1 / np.where(sds, sds, np.inf)])
        sizes = levels[levels > 0] + 1
        marks = _indicators(codes, int(sizes.sum()))
        design = _standardised(values, moments)
        if len(sizes):
            design = sp.hstack([sp.csr_array(design), marks], format="csr")
        *_, weights = l2_path(design, loss, LAMBDAS)

        slopes = loss.at(np.repeat(loss.intercept[:, None], len(X), axis=1)).slope.T * len(X)
        axes = np.linalg.eigh(slopes.T @ slopes)[1][:, -MOST_NUMBERS:]
        slopes = slopes @ axes
        means = marks.T @ slopes / ((marks.T @ row_weights)[:, None] + PRIOR_ROWS)
        many = sizes > MANY_LEVELS + 1
        coefficients = weights[1 + values.shape[1] :] @ axes
        numbers = np.where(np.repeat(many, sizes)[:, None], means, coefficients)

        del values, design  # each is as large as X, and a run's memory peaks here
        fitted = cls(levels, incomplete, moments, weights, numbers)
        quantities, scores = fitted.transform(X)
        width = axes.shape[1]
        for at in np.flatnonzero(many):
            earlier = _earlier_sums(codes[:, at], np.column_stack([slopes, row_weights])).T
            quantities[at * width : (at + 1) * width] = earlier[:-1] / (earlier[-1] + PRIOR_ROWS)
        return fitted, quantities, scores

    def transform(self, X: Floats) -> tuple[Floats, Floats]:
        """Return (quantities, rows) values, the levels' first, and (outputs, rows) scores."""
        values, codes = _split(X, self.levels)
        intercept, of_values, of_levels = np.split(self.weights, [1, 1 + values.shape[1]])
        scores = intercept + _standardised(values, self.moments) @ of_values
        scores += _indicators(codes, len(of_levels)) @ of_levels
        numbers = [self.numbers[column].T for column in codes.T]
        quantities = np.vstack([*numbers, values.T, -values.T[self.incomplete]])
        quantities[np.isnan(quantities)] = MISSING
        return quantities, scores.T


def _split(X: Floats, levels: Ints) -> tuple[Floats, Ints]:
    """Return the quantities, and the codes numbered through all the coded columns."""
    coded = levels > 0
    missing = levels[coded]
    firsts = np.cumsum(missing + 1) - (missing + 1)
    return X[:, ~coded], np.fmin(X[:, coded], missing).astype(np.intp) + firsts


def _indicators(codes: Ints, width: int) -> Matrix:
    starts = np.arange(len(codes) + 1) * codes.shape[1]
    return sp.csr_array((np.ones(codes.size), codes.ravel(), starts), shape=(len(codes), width))


def _standardised(values: Floats, moments: Floats) -> Floats:
    scaled = values - moments[0]
    scaled *= moments[1]
    scaled.clip(-CLIP, CLIP, out=scaled)
    scaled[np.isnan(scaled)] = 0
    return np.asarray(scaled)


def _earlier_sums(codes: Ints, values: Floats) -> Floats:
    """Return for each row the sums of (rows, columns) values over the earlier rows of its level."""
    order = np.argsort(codes, kind="stable")
    firsts = np.searchsorted(codes[order], codes[order])
    before = np.cumsum(values[order], axis=0) - values[order]
    sums = np.empty_like(values)
    sums[order] = before - before[firsts]
    return sums
