"""A likelihood that models some pairs of features jointly."""

from collections import Counter

import numpy as np

from automl_core.plugin import AutoMLError, Columns, Floats, Ints, Params
from automl_plugins.bayes.discrete import Categorical
from automl_plugins.counting import information
from automl_plugins.parameters import validate_numbers

SCREEN = 40  # pairs are sought among this many features: those that say most about the class


class Pairwise(Categorical):
    """A likelihood of codes in which each of some pairs of columns counts as one column.

    Named pairs are used where the subset holds both members. With none named, it takes those that
    share most information within the classes.
    """

    STATE = (*Categorical.STATE, "pairs", "widths")

    def set_columns(self, columns: Columns) -> None:
        self.names = columns.names

    def learn(self, X: Ints, y: Ints, weights: Floats | None) -> None:
        self.widths = X.max(axis=0).astype(np.intp) + 2  # with room for a code not seen here
        if named := _parse(self.params["pairs"]):
            positions = {name: at for at, name in enumerate(self.names)}
            present = [pair for pair in named if set(pair) <= set(positions)]
            self.pairs = np.array([[positions[name] for name in pair] for pair in present])
        else:
            self.pairs = np.array(self._most_dependent(X, y, weights))
        super().learn(self._joined(X), y, weights)

    def evidence(self, X: Ints) -> Floats:
        return super().evidence(self._joined(X))

    def _joined(self, X: Ints) -> Ints:
        first, second = self.pairs.reshape(-1, 2).astype(np.intp).T
        codes = np.minimum(X, self.widths - 1).astype(np.intp)
        codes[:, first] = codes[:, first] * self.widths[second] + codes[:, second]
        return np.asarray(np.delete(codes, second, axis=1))

    def _most_dependent(self, X: Ints, y: Ints, weights: Floats | None) -> list[list[int]]:
        alone = information(X, self.widths, y, weights)
        pool = np.sort(np.argsort(-alone, kind="stable")[:SCREEN])
        codes, widths = X[:, pool].astype(np.intp), self.widths[pool]
        shared = np.array([information(codes, widths, column, weights, y) for column in codes.T])
        shared[np.tril_indices(len(pool))] = -1
        pairs = []
        for _ in range(min(int(self.params["count"]), len(pool) // 2)):
            pair = list(divmod(int(shared.argmax()), len(pool)))
            shared[pair] = shared[:, pair] = -1
            pairs.append(pool[pair].tolist())
        return pairs


def validate(options: Params, columns: tuple[str, ...], classes: tuple[str, ...]) -> None:
    validate_numbers(options, columns, classes)
    pairs = _parse(options["pairs"])
    for name, uses in Counter(name for pair in pairs for name in pair).items():
        if name not in columns:
            raise AutoMLError(f"pairwise_nb.pairs names {name!r}, which is not a feature.")
        if uses > 1:
            raise AutoMLError(f"pairwise_nb.pairs names {name!r} twice. A feature joins one pair.")
    if any(len(pair) != 2 for pair in pairs):
        raise AutoMLError("pairwise_nb.pairs takes pairs such as age+sex,height+weight.")


def _parse(named: object) -> list[list[str]]:
    pairs = str(named).split(",") if named else []
    return [[name.strip() for name in pair.split("+")] for pair in pairs]
