"""Columns that give the target away, because they are known only after it. Only the user can tell
such a column from a very good feature, so each is a question.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator
from dataclasses import replace

import numpy as np

from automl_core.core.arrays import Floats, Ints
from automl_core.core.problems import Problem, Remedy, remedy
from automl_core.core.table import Dataset, Table

# How much of the target's disorder may be left, once the rows are sorted by the column.
COPY = 0.1
SEPARATION = 0.03  # for a measurement, which in an easy problem comes close
FEW_LEVELS = 20
SAME_TIME = 0.35  # the share of rows, beyond chance, in which a second endpoint has the same time
_SAMPLE_ROWS = 20_000
_BLOCK_CELLS = 1_000_000


def find_leaks(data: Dataset, ordinary: Collection[str]) -> Iterator[Problem]:
    parts, times = [data], []
    if data.y.dtype.names:  # a time to an event is checked as its two columns
        event = replace(data.having(y=data.y["event"].astype(int)), classes=("0", "1"))
        parts = [data.having(y=data.y["time"]), event]
        times = list(_second_endpoints(parts[0]))
    target = "the outcome" if parts[1:] else repr(data.target)
    for name in dict.fromkeys([*times, *(name for part in parts for name in _near_copies(part))]):
        if name not in ordinary:
            cause = (
                f"{name!r} follows the time in {data.target!r} exactly in many rows, as another "
                f"endpoint's time would. Its status would give the outcome away too."
                if name in times
                else f"{name!r} alone all but gives {target}."
            )
            yield Problem.stop("near_copy_of_target", cause, *known_or_not(name), column=name)


def known_or_not(name: str) -> tuple[Remedy, Remedy]:
    return (
        remedy("If it is known only afterwards", drop=name),
        remedy("If it is known when you predict", feature=name),
    )


def _near_copies(data: Dataset) -> Iterator[str]:
    """The columns by which sorting the rows all but sorts the target.

    The measure is how far the target moves from each row to the next: changes of class, or
    distance in rank. It suits numbers, levels and a telling pattern of missing cells alike.
    """
    # Shuffled, so that a file sorted by its target does not make every tie look like a copy.
    rows = np.random.default_rng(0).permutation(len(data))[:_SAMPLE_ROWS]
    if data.info.groups is not None:  # a unit's rows agree in both, whatever the column holds
        rows = rows[np.sort(np.unique(data.info.groups[rows], return_index=True)[1])]
    _, codes, counts = np.unique(data.y[rows], return_inverse=True, return_counts=True)
    share = counts / len(rows)
    changes = len(rows) * (1 - share @ share)  # expected, in a random order
    layout = data.table.layout
    # With few rows and many features, chance alone sorts the target.
    if changes < 8 + 1.5 * np.log(len(layout.features) + 1):
        return
    if data.classes:
        y, least, chance = codes.astype(float), len(counts) - 1.0, changes
    else:
        middles = np.cumsum(counts) - counts / 2
        below = np.cumsum(share)[:-1]
        least, chance = np.ptp(middles), 2 * len(rows) * (below * (1 - below)) @ np.diff(middles)
        y = middles[codes]
    for positions, block in _blocks(data.table, rows, len(rows) - counts.max()):
        order = np.argsort(block, kind="stable")
        steps, levels = np.diff(y[order]), _changes(np.take_along_axis(block, order, 1)) + 1
        left = ((steps != 0 if data.classes else np.abs(steps)).sum(axis=1) - least) / (
            chance - least
        )
        if data.classes:
            copies = left <= np.where(levels <= max(FEW_LEVELS, len(counts)) // 2, COPY, SEPARATION)
        else:  # bands of the target, such as low and high, change only where one of them ends
            bands = _changes(block[:, np.argsort(y, kind="stable")]) + 1 == levels
            copies = (left <= SEPARATION) | (bands & (levels <= len(rows) / 3) & (left <= 0.7))
        yield from (layout.columns[at] for at in layout.origins[positions[copies]])


def _changes(block: Floats) -> Ints:
    """(features,) how often a value differs from the one before it. Missing cells are alike."""
    filled = np.nan_to_num(block, nan=np.inf)
    return np.asarray((filled[:, 1:] != filled[:, :-1]).sum(axis=1))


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


def _second_endpoints(data: Dataset) -> Iterator[str]:
    """The columns that are the target's time in many rows, in any unit."""
    rows = np.flatnonzero(data.y > 0)[:_SAMPLE_ROWS]
    if len(rows) < 20:
        return
    times, shuffled = data.y[rows], np.random.default_rng(0).permutation(data.y[rows])
    for name, values in zip(data.table.layout.numeric, data.table.dense[rows].T, strict=False):
        if (values > 0).mean() > SAME_TIME:
            positive = values > 0
            same, chance = (
                _commonest_ratio(values[positive] / t[positive]) for t in (times, shuffled)
            )
            if same - chance > max(SAME_TIME * len(rows), 10):
                yield name


def _commonest_ratio(ratios: Floats) -> int:
    """How many lie within 2% of each other, which allows for rounding."""
    ordered = np.sort(ratios)
    return int((np.searchsorted(ordered, 1.02 * ordered, "right") - np.arange(len(ordered))).max())
