"""Gradient boosting of symmetric trees, from a linear model's scores."""

from collections.abc import Iterator, Sequence
from typing import ClassVar

import numpy as np

from automl_core.plugin import Columns, Document, Floats, Ints, Targets
from automl_plugins.linear.losses import Loss, Poisson, Squared
from automl_plugins.linear.score_model import ScoreModel
from automl_plugins.numerics import mean_and_sd, or_ones
from automl_plugins.trees.ensemble import Trees
from automl_plugins.trees.growing import Binned, add_steps, choose_splits
from automl_plugins.trees.inputs import TreeInputs

ROWS_PER_LEAF = 4  # on average, at the least: this limits the depth on a small table
SKEWED = 0.75  # the skewness from which a target's log mean is fitted


class Boosted(ScoreModel):
    """Boosting for classes or times. A baseline hazard scores the training rows as if new."""

    PATH = "rounds"
    STATE: ClassVar[tuple[str, ...]] = ("intercept",)

    def set_columns(self, columns: Columns) -> None:
        self.levels = columns.levels

    def dump(self) -> Document:
        return {**super().dump(), "inputs": self.inputs.dump(), "trees": self.trees.dump()}

    def load(self, document: Document) -> None:
        super().load(document)
        self.inputs, self.trees = TreeInputs.load(document["inputs"]), Trees.load(document["trees"])

    def _learn(
        self, X: Floats, y: Targets, weights: Floats | None, values: Sequence[float], X_new: Floats
    ) -> Iterator[Floats]:
        params, rows = self.params, len(y)
        rng = np.random.default_rng(params["random_state"])
        order = rng.permutation(rows)
        weights = None if weights is None else weights[order] / weights.mean()
        loss = self._loss(y[order], weights)
        binned, scores = self._prepare(X[order], loss, weights, self._rows_to_score(X, X_new))
        depth = min(int(params["depth"]), max(int(np.log2(rows / ROWS_PER_LEAF)), 1))
        curvature = 0.25 if self.classifying else 1.0  # about a row's, so the penalty is in rows
        penalty = params["leaf_penalty"] * curvature / rows + 1e-12
        share, bins = params["column_share"], int(params["bins"])
        trees: list[tuple[Ints, Floats, Floats]] = []
        for rounds in values:
            while len(trees) < int(rounds):
                local = loss.at(scores[:, :rows])
                newton = local.slope, local.diagonal(), penalty
                columns, cuts, leaves = choose_splits(binned, *newton, depth, share, bins, rng)
                steps = add_steps(scores, leaves, 2**depth, *newton, float(params["learning_rate"]))
                trees.append((columns, binned.edges[columns, cuts], steps))
            yield scores[:, rows:].T
        self.trees = Trees.symmetric(*map(np.array, zip(*trees, strict=True)))

    def _prepare(
        self, X: Floats, loss: Loss, weights: Floats | None, X_new: Floats
    ) -> tuple[Binned, Floats]:
        """Return the bins and first scores of the training rows, followed by the new rows'."""
        self.intercept = loss.intercept
        self.inputs, *training = TreeInputs.fit(X, self.levels, loss, or_ones(weights, len(X)))
        both = zip(training, self.inputs.transform(X_new), strict=True)
        quantities, linear = map(np.hstack, both)
        return Binned.of(quantities, len(X)), self._start(linear)

    def _start(self, linear: Floats) -> Floats:
        share: float = self.params["linear_share"]
        return np.ascontiguousarray(share * linear + (1 - share) * self.intercept[:, None])

    def _scores(self, X: Floats) -> Floats:
        quantities, linear = self.inputs.transform(X)
        return self._start(linear).T + self.trees.total(quantities.T)


class BoostedRegressor(Boosted):
    """Boosting for a number. Of a skewed amount, whose effects multiply, it fits the log mean.

    Poisson's loss does that with no transform of the target, so the prediction is still a mean.
    """

    STATE = ("intercept", "mean", "sd", "log")

    def _loss(self, y: Targets, weights: Floats | None) -> Loss:
        self.mean, self.sd = mean_and_sd(y, weights)
        standardised = (y - self.mean) / self.sd
        skewness = np.average(standardised**3, weights=weights)
        self.log = bool(y.min() >= 0 and skewness > SKEWED and np.ptp(y))
        return Poisson(y / self.mean, weights) if self.log else Squared(standardised, weights)

    def _output(self, scores: Floats) -> Floats:
        score = scores[:, 0]
        return np.asarray(self.mean * np.exp(score) if self.log else self.mean + self.sd * score)
