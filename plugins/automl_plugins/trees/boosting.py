"""Gradient boosting of symmetric trees. A task supplies its loss, and what a score means."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Self

import numpy as np

from automl_core.plugin import Columns, Document, Floats, Ints, Targets
from automl_plugins.linear.losses import Loss, Poisson, Squared, class_loss
from automl_plugins.numerics import mean_and_sd, or_ones, probabilities
from automl_plugins.seeding import Seeded
from automl_plugins.trees.ensemble import Trees
from automl_plugins.trees.growing import Binned, add_steps, choose_splits
from automl_plugins.trees.inputs import Inputs

ROWS_PER_LEAF = 4  # on average, at the least: this limits the depth on a small table
SKEWED = 0.75  # the skewness from which a target's log mean is fitted


class Boosted(Seeded):
    curvature = 1.0  # about that of one row's loss, so that `leaf_penalty` counts in rows

    def set_columns(self, columns: Columns) -> None:
        self.levels = columns.levels

    def fit(self, X: Floats, y: Targets, sample_weight: Floats | None = None) -> Self:
        rounds = islice(self._rounds(X, y, X[:0], sample_weight), int(self.params["rounds"]))
        trees = [tree for tree, _ in rounds]
        self.trees = Trees.symmetric(*map(np.array, zip(*trees, strict=True)))
        return self

    def predict_path(
        self,
        X: Floats,
        y: Targets,
        X_new: Floats,
        values: Sequence[float],
        sample_weight: Floats | None = None,
    ) -> Iterator[Floats]:
        rounds, done = self._rounds(X, y, X_new, sample_weight), 0
        for value in map(int, values):
            _, scores = next(islice(rounds, value - done - 1, None))
            done = value
            yield self._output(scores.T)

    def dump(self) -> Document:
        start = self.intercept.tolist()
        return {"intercept": start, "inputs": self.inputs.dump(), "trees": self.trees.dump()}

    def load(self, document: Document) -> None:
        self.intercept = np.array(document["intercept"])
        self.inputs, self.trees = Inputs.load(document["inputs"]), Trees.load(document["trees"])

    def _predict(self, X: Floats) -> Floats:
        quantities, linear = self.inputs.transform(X)
        return self._output(self._start(linear).T + self.trees.total(quantities.T))

    def _start(self, linear: Floats) -> Floats:
        share: float = self.params["linear_share"]
        return np.ascontiguousarray(share * linear + (1 - share) * self.intercept[:, None])

    def _rounds(
        self, X: Floats, y: Targets, X_new: Floats, weights: Floats | None
    ) -> Iterator[tuple[tuple[Ints, Floats, Floats], Floats]]:
        """Yield each tree, and the (outputs, rows) scores of `X_new` so far, without end."""
        params, rows = self.params, len(y)
        rng = np.random.default_rng(params["random_state"])
        order = rng.permutation(rows)
        weights = None if weights is None else weights[order] / weights.mean()
        loss = self._loss(y[order], weights)
        binned, scores = self._prepare(X[order], loss, or_ones(weights, rows), X_new)
        depth = min(int(params["depth"]), max(int(np.log2(rows / ROWS_PER_LEAF)), 1))
        penalty = params["leaf_penalty"] * self.curvature / rows + 1e-12
        while True:
            local = loss.at(scores[:, :rows])
            newton = local.slope, local.diagonal(), penalty
            columns, cuts, leaves = choose_splits(
                binned, *newton, depth, params["column_share"], int(params["bins"]), rng
            )
            steps = add_steps(scores, leaves, 2**depth, *newton, float(params["learning_rate"]))
            yield (columns, binned.edges[columns, cuts], steps), scores[:, rows:]

    def _prepare(
        self, X: Floats, loss: Loss, weights: Floats, X_new: Floats
    ) -> tuple[Binned, Floats]:
        """Return the bins and first scores of the training rows, followed by the new rows'."""
        self.intercept = loss.intercept
        self.inputs, *training = Inputs.fit(X, self.levels, loss, weights)
        both = zip(training, self.inputs.transform(X_new), strict=True)
        quantities, linear = map(np.hstack, both)
        return Binned.of(quantities, len(X)), self._start(linear)

    def _loss(self, y: Targets, weights: Floats | None) -> Loss:
        raise NotImplementedError

    def _output(self, scores: Floats) -> Floats:
        raise NotImplementedError


class BoostedClassifier(Boosted):
    curvature = 0.25

    def predict_proba(self, X: Floats) -> Floats:
        return self._predict(X)

    def _loss(self, y: Targets, weights: Floats | None) -> Loss:
        return class_loss(y, weights)

    def _output(self, scores: Floats) -> Floats:
        return probabilities(scores)


class BoostedRegressor(Boosted):
    """Boosting for a number. Of a skewed amount, whose effects multiply, it fits the log mean.

    Poisson's loss does that with no transform of the target, so the prediction is still a mean.
    """

    def predict(self, X: Floats) -> Floats:
        return self._predict(X)

    def dump(self) -> Document:
        return {**super().dump(), "mean": self.mean, "sd": self.sd, "log": self.log}

    def load(self, document: Document) -> None:
        super().load(document)
        self.mean, self.sd, self.log = document["mean"], document["sd"], document["log"]

    def _loss(self, y: Targets, weights: Floats | None) -> Loss:
        self.mean, self.sd = mean_and_sd(y, weights)
        standardised = (y - self.mean) / self.sd
        skewness = np.average(standardised**3, weights=weights)
        self.log = bool(y.min() >= 0 and skewness > SKEWED and np.ptp(y))
        return Poisson(y / self.mean, weights) if self.log else Squared(standardised, weights)

    def _output(self, scores: Floats) -> Floats:
        score = scores[:, 0]
        return np.asarray(self.mean * np.exp(score) if self.log else self.mean + self.sd * score)
