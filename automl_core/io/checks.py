"""Warnings about data that would make an estimate mislead. None of them changes the data."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

import numpy as np

from automl_core.core.arrays import Floats, Ints
from automl_core.core.problems import Problem, listed, remedy
from automl_core.core.table import Dataset, Table
from automl_core.io.columns.events import censoring_problems
from automl_core.io.ranges import allowance

FEW_ROWS = 10
_FEWEST_VALUES = 5  # among fewer, no value stands out
_SAMPLE_ROWS = 20_000
_BLOCK_CELLS = 1_000_000


def check(dataset: Dataset) -> tuple[Problem, ...]:
    parts = _plain_targets(dataset)
    found = [_few_rows(dataset), *map(_near_copies, parts), _wild_values(parts[0])]
    found += [_duplicates(dataset), *(() if len(parts) > 1 else censoring_problems(dataset))]
    return tuple(problem for problem in found if problem)


def _plain_targets(dataset: Dataset) -> list[Dataset]:
    """A time to an event is checked as its two columns."""
    if not dataset.y.dtype.names:
        return [dataset]
    event = replace(
        dataset.having(y=dataset.y["event"].astype(int)), classes=("0", "1"), target="event"
    )
    return [dataset.having(y=dataset.y["time"]), event]


def _few_rows(dataset: Dataset) -> Problem | None:
    if not dataset.classes:
        return None
    counts = np.bincount(dataset.y, minlength=len(dataset.classes))
    rare = [f"{c!r} has {n}" for c, n in zip(dataset.classes, counts, strict=True) if n < FEW_ROWS]
    if not rare:
        return None
    return Problem.note(
        "few_rows_in_class",
        f"Too few rows to learn or judge a class well: {listed(rare)}. "
        f"Add rows to reach {FEW_ROWS} or more, or merge classes.",
    )


def _near_copies(dataset: Dataset) -> Problem | None:
    """Finds the features by which sorting the rows all but sorts the target.

    The measure is how far the target moves from each row to the next: changes of class, or
    distance in rank. It suits numbers, levels and a telling pattern of missing cells alike.
    """
    # Shuffled, so that a file sorted by its target does not make every tie look like a copy.
    rows = np.random.default_rng(0).permutation(len(dataset))[:_SAMPLE_ROWS]
    _, codes, counts = np.unique(dataset.y[rows], return_inverse=True, return_counts=True)
    share = counts / len(rows)
    changes = len(rows) * (1 - share @ share)  # expected, in a random order
    features = dataset.table.layout.features
    # With few rows and many features, chance alone sorts the target.
    if changes < 8 + 1.5 * np.log(len(features) + 1):
        return None
    if dataset.classes:
        y, least, chance = codes.astype(float), len(counts) - 1.0, changes
    else:
        ranks = np.cumsum(counts) - counts / 2
        below = np.cumsum(share)[:-1]
        least, chance = np.ptp(ranks), 2 * len(rows) * (below * (1 - below)) @ np.diff(ranks)
        y = ranks[codes]

    copies = []
    for positions, block in _blocks(dataset.table, rows, len(rows) - counts.max()):
        steps = np.diff(y[np.argsort(block, kind="stable")])
        moved = (steps != 0 if dataset.classes else np.abs(steps)).sum(axis=1)
        copies += features[positions[moved - least <= 0.1 * (chance - least)]].tolist()
    if not copies:
        return None
    return Problem.note(
        "near_copy_of_target",
        f"{listed([repr(name) for name in copies])}: alone, this all but gives "
        f"{dataset.target!r}. If it is not known at the time of predicting, the estimate is too "
        "good.",
        remedy("To leave it out", drop=copies[0]),
    )


def _blocks(table: Table, rows: Ints, uncommon: int) -> Iterator[tuple[Ints, Floats]]:
    """Positions of features, with their (features, rows) values, a few at a time."""
    step, width = 1 + _BLOCK_CELLS // len(rows), table.dense.shape[1]
    for start in range(0, width, step):
        positions = np.arange(start, min(start + step, width))
        yield positions, np.ascontiguousarray(table.dense[rows, start : start + step].T)
    if table.sparse is not None:
        columns = table.sparse[rows].tocsc()
        # A copy's zeros can stand for one value of the target, so it is filled in the other rows.
        filled = np.flatnonzero(np.diff(columns.indptr) >= 0.8 * uncommon)
        for start in range(0, len(filled), step):
            positions = filled[start : start + step]
            yield width + positions, columns[:, positions].T.toarray()


def _wild_values(dataset: Dataset) -> Problem | None:
    """Finds a column's extreme that lies further from the rest than ten times their range."""
    names = dataset.table.layout.numeric
    values = dataset.table.dense[:, : len(names)]
    if not dataset.classes:
        names, values = (dataset.target, *names), np.column_stack([dataset.y, values])
    ordered = np.sort(values, axis=0)
    varied = (ordered[1:] > ordered[:-1]).sum(axis=0) >= _FEWEST_VALUES
    low, high = ordered[0], np.fmax.reduce(ordered)
    next_low = ordered.min(axis=0, where=ordered > low, initial=np.inf)
    next_high = ordered.max(axis=0, where=ordered < high, initial=-np.inf)
    gaps = np.stack([next_low - low, high - next_high])
    wild = varied & (gaps > 10 * np.stack([high - next_low, next_high - low]))
    found = [
        f"{(low, high)[end][j]:g} in {names[j]!r}"
        for j, end in np.argwhere(wild.T)
        if _is_wild(ordered[:, j] if end else -ordered[:, j], len(names))
    ]
    if not found:
        return None
    return Problem.note(
        "wild_value",
        f"Far from all other values: {listed(found)}. One such value can spoil a model. Correct "
        "it.",
        remedy("If it is a code", missing=None),
    )


def _is_wild(values: Floats, columns: int) -> bool:
    """Whether the greatest value is a code such as 999, or more than a long tail explains."""
    distinct = np.unique(values[~np.isnan(values)])
    rest, extreme = distinct[:-1], distinct[-1]
    if re.fullmatch(r"-?(9{2,}[78]?|8{3,}|7{3,})(\.9*0*)", f"{extreme:f}"):
        return True
    middle = np.median(rest)
    tail = (rest[-1] - middle) / np.median(np.abs(rest - middle))  # about 4 in a normal sample
    return bool(extreme - rest[-1] > max(10, tail) * allowance(columns) * np.ptp(rest))


def row_keys(table: Table, features: Ints | None = None) -> list[int]:
    """A hash of each row, or of these of its features, to find equal rows in one layout."""
    dense, sparse = table.dense, table.sparse
    if features is not None:
        width = dense.shape[1]
        dense = dense[:, features[features < width]]
        sparse = (
            None
            if sparse is None
            else sparse[:, features[features >= width] - width].sorted_indices()
        )
    keys = [hash((row + 0.0).tobytes()) for row in dense]  # -0.0 + 0.0 is 0.0
    if sparse is not None:
        indices, data = sparse.indices, sparse.data
        keys = [
            hash((key, *indices[start:stop].tolist(), data[start:stop].tobytes()))
            for key, (start, stop) in zip(keys, pairwise(sparse.indptr), strict=True)
        ]
    return keys


def _duplicates(dataset: Dataset) -> Problem | None:
    groups = range(len(dataset)) if dataset.info.groups is None else dataset.info.groups.tolist()
    first: dict[tuple[int, float], int] = {}
    rows = zip(row_keys(dataset.table), dataset.y.tolist(), groups, strict=True)
    count = sum(first.setdefault((key, y), group) != group for key, y, group in rows)
    if not count:
        return None
    return Problem.note(
        "duplicate_rows",
        f"Rows equal to an earlier one: {count:,} of {len(dataset):,}. If they are copies of one "
        "record, the estimate is too good: delete them.",
    )
