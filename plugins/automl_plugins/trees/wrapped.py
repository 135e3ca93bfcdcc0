"""Ensembles that scikit-learn fits. Only their arrays are kept, so they outlive its upgrades."""

from typing import Any, ClassVar, Self

import numpy as np

from automl_core.plugin import Document, Floats, Matrix, Targets
from automl_plugins.base import Estimator
from automl_plugins.numerics import probabilities
from automl_plugins.trees.ensemble import Trees

PRECISION = np.float32  # of the values between which a forest chose its thresholds


class Wrapped(Estimator):
    FAMILY: ClassVar[str]  # how the names of scikit-learn's two classes begin

    def fit(self, X: Matrix, y: Targets, sample_weight: Floats | None = None) -> Self:
        from sklearn import ensemble  # slow to import, and most searches never need it

        kind = getattr(ensemble, self.FAMILY + ("Classifier" if self.classifying else "Regressor"))
        self.load_attributes(kind(**self.params).fit(X, y, sample_weight))
        return self

    def load_attributes(self, fitted: Any) -> None:
        """Copy the trees of scikit-learn's estimator, or of the attributes that skops stored."""
        raise NotImplementedError


class Forest(Wrapped):
    """A leaf holds probabilities or a mean. With weights, it may hold (mean × vote, vote)."""

    FAMILY = "RandomForest"

    def predict(self, X: Matrix) -> Floats:
        sums = self.trees.total(X.astype(PRECISION))
        votes = sums[:, 1] if sums.shape[1] == 2 else len(self.trees.roots)
        return np.asarray(sums[:, 0] / votes)

    def predict_proba(self, X: Matrix) -> Floats:
        sums = self.trees.total(X.astype(PRECISION))
        return np.asarray(sums / sums.sum(axis=1, keepdims=True))

    def dump(self) -> Document:
        return self.trees.with_shared_leaves().dump()

    def load(self, document: Document) -> None:
        self.trees = Trees.load(document)

    def load_attributes(self, fitted: Any) -> None:
        trees = []
        for member in fitted.estimators_:
            state = member.tree_.__getstate__()  # a namespace answers with its attributes
            nodes, values = state["nodes"], state["values"][:, 0]
            children = np.column_stack([nodes["left_child"], nodes["right_child"]])
            questions = nodes["feature"], nodes["threshold"]
            trees.append(Trees.ordinary(children[:, 0] < 0, *questions, children, values))
        self.trees = Trees.join(trees)


class HistGradientBoosting(Wrapped):
    """scikit-learn's histogram boosting, which has separate trees for each output."""

    FAMILY = "HistGradientBoosting"

    def predict(self, X: Matrix) -> Floats:
        return self._scores(X)[:, 0]

    def predict_proba(self, X: Matrix) -> Floats:
        return probabilities(self._scores(X))

    def dump(self) -> Document:
        return {"start": self.start.tolist(), "trees": [trees.dump() for trees in self.trees]}

    def load(self, document: Document) -> None:
        self.start = np.array(document["start"])
        self.trees = [Trees.load(trees) for trees in document["trees"]]

    def load_attributes(self, fitted: Any) -> None:
        self.start = fitted._baseline_prediction
        outputs = zip(*fitted._predictors, strict=True)
        self.trees = [Trees.join([self._tree(tree.nodes) for tree in output]) for output in outputs]

    def _scores(self, X: Matrix) -> Floats:
        return np.asarray(self.start + np.hstack([trees.total(X) for trees in self.trees]))

    @staticmethod
    def _tree(nodes: Any) -> Trees:
        questions = nodes["feature_idx"], nodes["num_threshold"]
        children = np.column_stack([nodes["left"], nodes["right"]])
        return Trees.ordinary(nodes["is_leaf"] == 1, *questions, children, nodes["value"][:, None])
