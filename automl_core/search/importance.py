"""Permutation importance in one outer fold: what a model loses when a feature is shuffled.

It runs after the fold has made every choice, and only the reports read it.
"""

import numpy as np
from scipy import sparse as sp

from automl_core.core.arrays import Floats, Ints
from automl_core.core.table import Dataset, Table
from automl_core.core.trials import Shuffled
from automl_core.model.predictor import Predictor
from automl_core.stats.correlation import correlations, variances

BLOCKS = 10  # the fewest parts of the held-out rows that an importance's interval rests on
ALL_FEATURES = 100  # a model with no more than this has every one shuffled
SCREENED = 30  # of a larger model's
SHUFFLES = 5  # the most that one row gets
# A fold predicts as many altered rows as it trained on, a small part of its search, within these.
FEWEST_ROWS, MOST_ROWS = 600, 20_000
# In place of the fewest rows, where they are wide: these cells, or this multiple of its own rows.
FEWEST_CELLS, WIDE_MULTIPLE = 4e5, 3


def shuffle_features(
    predictor: Predictor, train: Dataset, test: Dataset, blocks: int, seed: int
) -> Shuffled:
    """The rise in squared error for each feature, in up to `blocks` parts of the held-out rows."""
    rng, task = np.random.default_rng(seed), predictor.task
    features = _worth_shuffling(predictor, train)
    units = test.info.units
    rows = np.tile(rng.permutation(len(test)), SHUFFLES)[:MOST_ROWS]
    source, donors = _donors(rows, units, train.table, test.table, rng)
    actual, given = _values(test.table, features)[rows], _values(source, features)[donors]
    # A row that is given the value it has needs no new prediction. In a text, most are.
    changed = (actual != given) & ~(np.isnan(actual) & np.isnan(given))
    affordable = _affordable_rows(train.table) * len(rows) // max(changed.sum(), 1)
    rows = rows[: max(affordable, blocks)]
    altered, at = np.nonzero(changed[: len(rows)])

    distinct, places = np.unique(rows, return_inverse=True)
    table = test.table.take(np.concatenate([rows[altered], distinct]))
    table = _with_cells(table, features[at], given[altered, at])
    predicted, probabilities = predictor.predict(table)
    outputs = predicted if probabilities is None else probabilities
    after, before = outputs[: len(at)], outputs[len(at) :][places]
    y, block = test.y[rows], np.unique(units[rows], return_inverse=True)[1] % blocks
    weights = None if test.info.weights is None else test.info.weights[rows]
    usual, counts = task.squared_errors(y, before, weights), np.bincount(block, weights)

    def rises(feature: int) -> tuple[float, ...]:
        output = before.copy()
        output[altered[at == feature]] = after[at == feature]
        rise = task.squared_errors(y, output, weights) - usual
        totals = np.bincount(block, rise if weights is None else weights * rise)
        return tuple((totals / counts).tolist())

    return Shuffled(
        tuple((counts * len(test) / len(rows)).tolist()),
        {name: rises(place) for place, name in enumerate(predictor.layout.features[features])},
    )


def _worth_shuffling(predictor: Predictor, train: Dataset) -> Ints:
    """The model's features or, if it has many, those likeliest to matter.

    Each member shares its weight among its features by their coefficients or, if it has none,
    by their correlation with the target in the training rows.
    """
    if len(used := predictor.features) <= ALL_FEATURES:
        return used
    task, shares = predictor.task, np.zeros(len(predictor.layout.features))
    residuals = task.residuals(train.y, task.constant_output(train.info))
    matrices = predictor.matrices(train.table)
    for member, weight, X in zip(predictor.members, predictor.weights, matrices, strict=True):
        if member.linear:
            strengths = (member.linear.coefficients**2).sum(axis=0) * variances(X)
        else:
            strengths = (correlations(X, residuals) ** 2).sum(axis=1)
        strengths = weight * strengths / (strengths.sum() or 1)
        shares += np.bincount(member.owners, strengths, len(shares))
    return np.sort(used[np.argsort(-shares[used], kind="stable")[:SCREENED]])


def _donors(
    rows: Ints, units: Ints, train: Table, test: Table, rng: np.random.Generator
) -> tuple[Table, Ints]:
    """For each row, a held-out row of another unit. A fold of one unit draws on training rows."""
    sizes = np.bincount(units)
    if len(sizes) == 1:
        return train, rng.integers(len(train), size=len(rows))
    ends, size = np.cumsum(sizes)[units[rows]], sizes[units[rows]]
    places = (ends + rng.integers(len(units) - size)) % len(units)
    return test, np.argsort(units, kind="stable")[places]


def _affordable_rows(train: Table) -> int:
    wide = max(FEWEST_CELLS / max(train.dense.shape[1], 1), WIDE_MULTIPLE * len(train))
    return int(np.clip(len(train), min(FEWEST_ROWS, wide), MOST_ROWS))


def _values(table: Table, features: Ints) -> Floats:
    """(rows, features) for positions in ascending order."""
    width = table.dense.shape[1]
    dense, sparse = features[features < width], features[features >= width] - width
    stored = [table.sparse[:, sparse].toarray()] if len(sparse) else []
    return np.hstack([table.dense[:, dense], *stored])


def _with_cells(table: Table, features: Ints, values: Floats) -> Table:
    """Row i gets values[i] for features[i]. The table's dense cells are written over."""
    rows, width = np.arange(len(features)), table.dense.shape[1]
    dense = features < width
    table.dense[rows[dense], features[dense]] = values[dense]
    if dense.all():
        return table
    old, columns = table.sparse.tocoo(), np.full(len(table), -1)
    columns[rows] = features - width
    kept, new = old.col != columns[old.row], ~dense & (values != 0)
    cells = np.r_[old.row[kept], rows[new]], np.r_[old.col[kept], features[new] - width]
    sparse = sp.csr_array((np.r_[old.data[kept], values[new]], cells), old.shape)
    return Table(table.layout, table.dense, sparse)
