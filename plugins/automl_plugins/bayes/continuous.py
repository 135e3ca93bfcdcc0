"""Likelihoods for quantities, alone or beside categories."""

import numpy as np

from automl_core.plugin import Columns, Document, Floats, Ints
from automl_plugins.bayes.classifier import ClassLikelihood
from automl_plugins.bayes.discrete import Categorical
from automl_plugins.numerics import membership

VARIANCE_FLOOR = 1e-9


class Gaussian(ClassLikelihood):
    """A normal likelihood that skips NaN. Smoothing adds a share of each column's variance."""

    STATE = ("centre", "means", "precisions")
    shared = False  # whether all classes have one variance

    def learn(self, X: Floats, y: Ints, weights: Floats | None) -> None:
        members, missing = membership(y, weights), np.isnan(X)
        gaps = missing.any()
        counts = members @ ~missing if gaps else members.sum(axis=1, keepdims=True)
        total, seen = np.maximum(counts.sum(axis=0), 1e-300), np.maximum(counts, 1e-300)
        sums = members @ (np.where(missing, 0, X) if gaps else X)
        self.centre = sums.sum(axis=0) / total
        deviations = (sums / seen).take(y, axis=0)
        deviations -= X
        if gaps:
            deviations[missing] = 0
        squares = members @ np.square(deviations, out=deviations)

        # A class with no value in a column takes the column's overall distribution.
        self.means = np.where(counts, sums / seen - self.centre, 0)
        pooled = squares.sum(axis=0) / total
        overall = pooled + (counts * self.means**2).sum(axis=0) / total
        variances = np.where(counts, pooled if self.shared else squares / seen, overall)
        variances += max(self.smoothing, VARIANCE_FLOOR) * overall
        varies = overall > (1e-13 * self.centre) ** 2  # a constant column says nothing
        self.precisions = np.divide(1, variances, out=np.zeros_like(variances), where=varies)

    def evidence(self, X: Floats) -> Floats:
        centred, present = self._centred(X)
        linear = self.means * self.precisions
        constant = self._log_scales() - self.means * linear / 2
        return np.asarray(
            present @ constant.T + centred @ linear.T - centred**2 @ self.precisions.T / 2
        )

    def terms(self, X: Floats) -> Floats:
        centred, present = self._centred(X)
        terms = np.square(centred - self.means[:, None])
        terms *= self.precisions[:, None] / -2
        terms += self._log_scales()[:, None]
        terms *= present
        return np.asarray(terms.transpose(1, 2, 0))

    def _centred(self, X: Floats) -> tuple[Floats, np.ndarray]:
        present = ~np.isnan(X)
        return np.where(present, X - self.centre, 0), present

    def _log_scales(self) -> Floats:
        return np.log(np.where(self.precisions, self.precisions, 1)) / 2


class SharedGaussian(Gaussian):
    shared = True

    def slopes(self) -> Floats:
        return self.means * self.precisions


class Mixed(ClassLikelihood):
    """Gaussian for the numeric columns, and categorical for the others."""

    def set_columns(self, columns: Columns) -> None:
        self._divide(columns.levels > 0)

    def learn(self, X: Floats, y: Ints, weights: Floats | None) -> None:
        for part, taken in self.parts.values():
            part.learn(X[:, taken], y, weights)

    def evidence(self, X: Floats) -> Floats:
        return np.asarray(sum(part.evidence(X[:, taken]) for part, taken in self.parts.values()))

    def terms(self, X: Floats) -> Floats:
        blocks = [part.terms(X[:, taken]) for part, taken in self.parts.values()]
        if len(blocks) == 1:
            return blocks[0]
        return np.concatenate(blocks, axis=1)[:, self.coded.argsort(kind="stable").argsort()]

    def dump(self) -> Document:
        parts = {name: part.dump() for name, (part, _) in self.parts.items()}
        return {"coded": self.coded.tolist(), **parts}

    def load(self, document: Document) -> None:
        self._divide(np.array(document["coded"]))
        for name, (part, _) in self.parts.items():
            part.load(document[name])

    def _divide(self, coded: np.ndarray) -> None:
        """Set `parts` to the likelihood and the columns of each kind that has any."""
        parts = {
            "gaussian": (Gaussian({"smoothing": self.params["variance_smoothing"]}), ~coded),
            "categorical": (Categorical(self.params), coded),
        }
        self.coded = coded
        self.parts = {name: (part, taken) for name, (part, taken) in parts.items() if taken.any()}
