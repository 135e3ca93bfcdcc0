"""Why a row gets its prediction: Shapley values, against the typical training row.

A feature's contribution is what the output gains as that feature goes from its typical value to
the row's own, averaged over the orders in which the features could go. In an additive model the
order does not matter. For any other, some seeded orders are averaged, each with its reverse, which
is exact where features act alone or in pairs. In every order the gains add up to the output.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy import sparse as sp
from scipy.special import expit

from automl_core.core.arrays import Floats, Ints, Matrix, Targets
from automl_core.core.problems import AutoMLError, remedy
from automl_core.core.recipe import Recipe, date_of
from automl_core.core.table import Layout, Table
from automl_core.model.equation_table import rounded
from automl_core.model.predictor import Member, Predictor
from automl_core.plugin.calls import read_only

MOST_PAIRS = 8  # of orders
STEPS = 80  # features times pairs of orders, unless one pair has more
MOST_CELLS = 20_000_000  # rows times features
TINY = 1e-15  # keeps the log odds of a certainty finite
BATCH_CELLS = 2_000_000  # of one member's matrix


@dataclass(frozen=True, eq=False)
class Explanation:
    exact: bool
    explained: Targets  # (rows,) the name of the quantity that each row adds up to
    base: Floats  # (rows,) that quantity for the typical row
    features: tuple[str, ...]
    contributions: Floats  # (rows, features)

    def columns(self) -> dict[str, Targets]:
        method = np.full(len(self.base), "exact" if self.exact else "approximate", object)
        each = zip(self.features, self.contributions.T, strict=True)
        start = {"explanation": method, "explained": self.explained, "base": self.base}
        return start | {f"contribution_{name}": column for name, column in each}


def explain(predictor: Predictor, table: Table, in_prediction: bool = False) -> Explanation:
    """Each feature's contribution to each row, but for terms that none of the rows has.

    Parameters
    ----------
    in_prediction : bool
        Whether to explain the probability or risk of any model, and not an equation's score. Its
        change is shared out as that of its log odds is, where the order of features matters less.
    """
    table = table.align(predictor.layout, predictor.needed)
    features, dense = predictor.features, table.dense.shape[1]
    if table.sparse is not None:
        features = features[(features < dense) | np.isin(features - dense, table.sparse.indices)]
    if len(table) * len(features) > MOST_CELLS:
        raise AutoMLError(
            f"Explaining {len(table):,} rows by {len(features):,} features is over the limit of "
            f"{MOST_CELLS:,} contributions. Give fewer rows.",
            remedy("For a model of fewer features", simple=True),
        )
    names = tuple(predictor.layout.features[features])
    if predictor.linear and not in_prediction:
        return _exact(predictor, table, features, names)
    widest = max(len(member.columns) for member in predictor.members)
    batches = [table] if table.sparse is not None else in_batches(table, BATCH_CELLS, widest)
    parts = [_sampled(predictor, batch, features, in_prediction) for batch in batches]
    explained, base, contributions = map(np.concatenate, zip(*parts, strict=True))
    return Explanation(False, explained, base, names, contributions)


def in_batches(table: Table, cells: int, width: int) -> Iterator[Table]:
    """The rows in order, as many at a time as fit so many cells at this width."""
    size = max(cells // max(width, 1), 1)
    return map(table.take, np.split(np.arange(len(table)), range(size, len(table), size)))


def typical_case(predictor: Predictor, recipe: Recipe) -> dict[str, str]:
    """The row that explanations start from, as a user would type it. Missing cells are left out."""
    layout, needed = predictor.layout, predictor.needed
    cells = {
        name: as_typed(name, value, layout, recipe)
        for name, value in zip(layout.columns, predictor.reference.dense[0].tolist(), strict=False)
        if name in needed and not np.isnan(value)
    }
    return {name: cells[name] for name in recipe.features if name in cells}


def as_typed(column: str, value: float, layout: Layout, recipe: Recipe) -> str:
    """A table's cell as its level, its date or its number."""
    if column in layout.categorical:
        return layout.categorical[column][int(value)]
    if recipe.kinds[column] == "date":
        return f"{date_of(value):%Y-%m-%d}"
    return rounded(value, 6)


def _exact(
    predictor: Predictor, table: Table, features: Ints, names: tuple[str, ...]
) -> Explanation:
    """In the model's score. Of several, that of the predicted class, less their mean."""
    [member], linear = predictor.members, predictor.linear
    assert linear
    link, predicted = predictor.link, predictor.predict(table)[0]
    intercepts, weights = link.sign * linear.intercepts, link.sign * linear.coefficients
    meanings, which = np.array(list(link.scores.values()), object), np.zeros(len(table), np.intp)
    if len(intercepts) > 1:
        intercepts, weights = intercepts - intercepts.mean(), weights - weights.mean(axis=0)
        meanings = "centred " + meanings[member.present]
        which = np.searchsorted(member.present, predicted)
    X, typical = (sp.csr_array(member.encoded(rows)) for rows in (table, predictor.reference))
    X, typical = (X > 0, typical > 0) if linear.presence else (X, typical)
    belongs = _membership(member, features)
    base = (intercepts + typical @ weights.T)[0, which]
    contributions = np.zeros((len(table), len(features)))
    for score in np.unique(which):
        summed = sp.diags_array(weights[score]) @ belongs
        rows = which == score
        contributions[rows] = (X[rows] @ summed).toarray() - (typical @ summed).toarray()
    if link.floored:
        raised = predicted - base - contributions.sum(axis=1)
        raised[np.abs(raised) <= 1e-9 * np.abs(predicted)] = 0
        names, contributions = (*names, "(floor)"), np.column_stack([contributions, raised])
    return Explanation(True, meanings[which], base, names, contributions)


def _sampled(
    predictor: Predictor, table: Table, features: Ints, by_odds: bool
) -> tuple[Targets, Floats, Floats]:
    """In the probability of the positive class, or of the predicted one, or in the prediction."""
    task, everyone = predictor.task, np.arange(len(table))
    explained, classes = np.full(len(table), "prediction", object), None
    if task.classes:
        two = len(task.classes) == 2
        classes = np.full(len(table), task.positive) if two else predictor.predict(table)[0]
        explained = "p_" + np.array(task.classes, object)[classes]
    members = [_Mixture(each, table, predictor.reference, features) for each in predictor.members]
    by_odds = by_odds and task.name != "regression"

    def values(rows: Ints) -> Floats:
        predicted, probabilities = predictor.answer([member.output[rows] for member in members])
        rest = 1 - predicted
        if classes is not None and probabilities is not None:
            chosen = np.arange(len(task.classes)) == classes[rows, None]
            predicted, rest = probabilities[chosen], np.where(chosen, 0, probabilities).sum(axis=1)
        return np.log((predicted + TINY) / (rest + TINY)) if by_odds else predicted

    base, orders = values(everyone), list(_orders(len(features)))
    contributions = np.zeros((len(table), len(features)))
    for order in orders:
        current = base.copy()
        for member in members:
            member.reset()
        for feature in order:
            rows = np.unique(np.concatenate([member.switch(feature) for member in members]))
            if len(rows):
                after = values(rows)
                contributions[rows, feature] += after - current[rows]
                current[rows] = after
    contributions /= len(orders)
    if by_odds:
        change = contributions.sum(axis=1)
        change[np.abs(change) < 1e-6] = 1e-6  # the ratio is then the slope at the base
        contributions *= ((expit(base + change) - expit(base)) / change)[:, None]
        base = expit(base)
    return explained, base, contributions


def _orders(features: int) -> Iterator[Ints]:
    """The same for every row, so that a row's explanation does not depend on the others."""
    rng = np.random.default_rng(0)
    for _ in range(int(np.clip(STEPS // max(features, 1), 1, MOST_PAIRS))):
        order = rng.permutation(features)
        yield from (order, order[::-1])


class _Mixture:
    """A member's output for rows whose features go, one at a time, from typical to their own."""

    def __init__(self, member: Member, table: Table, reference: Table, features: Ints) -> None:
        self.member, self.X = member, member.encoded(table)
        self.typical = member.encoded(reference)
        self.belongs = _membership(member, features).tocsc()
        self.start = np.repeat(member.output_for(self.typical), len(table), axis=0)
        typical = self.typical[np.zeros(len(table), np.intp)]
        differs = typical != self.X
        if not sp.issparse(differs):
            differs &= ~(np.isnan(self.X) & np.isnan(typical))
        self.changed = sp.csc_array(sp.csr_array(differs) @ self.belongs)
        self.reset()

    def reset(self) -> None:
        self.output, self.switched = self.start.copy(), np.zeros(self.X.shape[1], bool)
        self.dense = None if sp.issparse(self.X) else np.repeat(self.typical, len(self.X), axis=0)

    def switch(self, feature: int) -> Ints:
        """Gives the rows their own values of a feature, and returns those that this changes."""
        columns, rows = _entries(self.belongs, feature), _entries(self.changed, feature)
        self.switched[columns] = True
        if not len(rows):
            return rows
        if self.dense is None:
            self.output[rows] = self.member.output_for(self._sparse(rows))
            return rows
        self.dense[:, columns] = self.X[:, columns]
        which = rows if len(rows) < 0.9 * len(self.X) else slice(None)  # a slice needs no copy
        self.output[which] = self.member.output_for(read_only(self.dense[which]))
        return rows

    def _sparse(self, rows: Ints) -> Matrix:
        given, typical = self.X[rows], self.typical[np.zeros(len(rows), np.intp)]
        given.data[~self.switched[given.indices]] = 0
        typical.data[self.switched[typical.indices]] = 0
        return given + typical


def _membership(member: Member, features: Ints) -> Matrix:
    """(columns, features) 1 where a column of the member's matrix belongs to a feature."""
    owners = member.owners
    columns = np.flatnonzero(np.isin(owners, features))
    places = (columns, np.searchsorted(features, owners[columns]))
    return sp.csr_array((np.ones(len(columns)), places), shape=(len(owners), len(features)))


def _entries(matrix: Matrix, column: int) -> Ints:
    return np.asarray(matrix.indices[matrix.indptr[column] : matrix.indptr[column + 1]])
