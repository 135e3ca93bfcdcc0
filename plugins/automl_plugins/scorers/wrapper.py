"""Scores a subset by the cross-validated accuracy of Naive Bayes."""

import math

import numpy as np

from automl_core.plugin import Floats, Ints, TrainingRows
from automl_plugins.bayes.classifier import AdditiveNaiveBayes
from automl_plugins.bayes.continuous import Mixed
from automl_plugins.numerics import or_ones
from automl_plugins.strategies import SCREEN

BLOCK = 2**22  # the most margins that are held or worked on at once
FEWEST_SAMPLED = 2000  # rows, however many classes there are
IMPOSSIBLE = -1e30  # the log prior of a class that a fold's training rows lack


class CrossValidatedAccuracy:
    """What a candidate adds to the accuracy of the other given features.

    The rows are split again here: scored on the search's own folds, a subset chosen from noise
    looks excellent. With the estimator's `contributions`, each fold is fitted once, and a subset
    is a sum. Sums are kept as margins: each rival class's score minus that of the row's own.
    """

    def __init__(self, rows: TrainingRows) -> None:
        # A large table is sampled, so that a greedy search's margins fit and are found only once.
        most = max(BLOCK // ((SCREEN + 10) * len(rows.classes)), FEWEST_SAMPLED)
        sampled = np.random.default_rng(0).permutation(len(rows.y)) < most
        folds = [(train[sampled[train]], test[sampled[test]]) for train, test in rows.folds()]
        self._rows = rows
        self._folds = [(train, test) for train, test in folds if len(train) and len(test)]
        self._classes, self._weights = len(rows.classes), or_ones(rows.weights, len(rows.y))
        self._held_out = self._weights[np.concatenate([test for _, test in self._folds])]
        self._width = max(BLOCK // (len(self._held_out) * self._classes), 1)
        self._slots = np.full(rows.X.shape[1], -1)

    def __call__(self, candidates: Ints, given: Ints | tuple[()] = ()) -> Floats:
        chosen = np.asarray(given, dtype=np.intp)
        if len(candidates) > self._width:
            parts = np.array_split(candidates, math.ceil(len(candidates) / self._width))
            return np.concatenate([self(part, chosen) for part in parts])
        asked = np.concatenate([candidates, chosen])
        if self._slots[asked].min() < 0:
            self._fit(np.unique(asked))
        total = self._intercepts + self._margins[self._slots[chosen]].sum(axis=0)
        signs = np.where((candidates[:, None] == chosen).any(axis=1), -1.0, 1.0)
        changed = self._margins[self._slots[candidates]]
        changed *= signs[:, None, None]
        changed += total
        gained = (changed < 0).all(axis=1) - 1.0 * (total < 0).all(axis=0)
        # Rounding lets equal gains tie, whatever the order in which their weights were summed.
        return np.asarray(signs * (gained @ self._held_out) / self._held_out.sum()).round(12)

    def _fit(self, pool: Ints) -> None:
        """Set (rivals, rows) intercepts and (pool, rivals, rows) margins, in the folds' order."""
        X, y = self._rows.X[:, pool], self._rows.y
        intercepts, margins = [], []
        for train, test in self._folds:
            present = np.flatnonzero(np.bincount(y[train]))
            estimator = AdditiveNaiveBayes(Mixed, {**self._rows.options, "temperature": 1.0})
            estimator.set_columns(self._rows.columns.take(pool))
            estimator.fit(X[train], np.searchsorted(present, y[train]), self._weights[train])
            prior = np.full(self._classes, IMPOSSIBLE)
            terms = np.zeros((self._classes, len(test), len(pool)))
            prior[present], found = estimator.contributions(X[test])
            terms[present] = found.transpose(2, 0, 1)

            actual, rows = y[test], np.arange(len(test))
            rivals = (actual + np.arange(1, self._classes)[:, None]) % self._classes
            tie_break = np.where(rivals > actual, -1e-12, 1e-12)  # to the earlier, as in argmax
            intercepts.append(prior[rivals] - prior[actual] + tie_break)
            margins.append(terms[rivals, rows] - terms[actual, rows])
        self._intercepts = np.concatenate(intercepts, axis=1)
        self._margins = np.concatenate(margins, axis=1).transpose(2, 0, 1).copy()
        self._slots[:] = -1
        self._slots[pool] = np.arange(len(pool))
