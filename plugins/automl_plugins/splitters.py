"""Ways of splitting rows. All keep groups whole."""

import math
from collections.abc import Iterator

import numpy as np
from numpy.random import Generator

from automl_core.plugin import AutoMLError, Ints, Rows, Splitter

MOST_LEFT_OUT = 10_000
NEVER_HELD_OUT = 1 / 3  # the earliest rows; with fewer, the first fold's model would mislead

Splits = Iterator[tuple[Ints, Ints]]


def folds(rows: Rows, wanted: int, rng: Generator) -> Splits:
    """As many folds as leave two classes in each. Rarer classes do not cost folds."""
    limits = [wanted, rows.unit_count]
    if rows.strata is not None:
        limits.append(max(2, np.sort(np.bincount(rows.strata, minlength=2))[-2]))
    if (count := int(min(limits))) < 2:
        raise AutoMLError("One row or group cannot be split into folds. Add rows, or more groups.")
    assigned = _deal(rows, count, rng)
    return (_holding_out(assigned == fold) for fold in range(count))


def time_folds(rows: Rows, wanted: int, rng: Generator) -> Splits:
    """The later rows are cut into periods, and each is predicted from the rows before it.

    A group with earlier rows can be held out only by leaving those out of training, so each period
    holds out the groups that are new in it, and its share of the others.
    """
    times = np.arange(rows.count) if rows.order is None else rows.order
    first = max(NEVER_HELD_OUT, 1 / (wanted + 1))
    shares = np.linspace(first, 1, wanted + 1)[:-1]
    moments = np.unique(times)
    if len(moments) < 2:
        raise AutoMLError("These rows are all of one time, so none can be predicted from earlier.")
    starts = np.unique(np.maximum(np.quantile(times, shares, method="higher"), moments[1]))
    for start, end in zip(starts, [*starts[1:], np.inf], strict=True):
        earlier, period = times < start, (start <= times) & (times < end)
        continuing = np.intersect1d(rows.units[earlier], rows.units[period])
        stay = rng.permutation(continuing)[math.ceil(len(continuing) / max(wanted, 3)) :]
        held_out = period & ~np.isin(rows.units, stay)
        train = earlier & ~np.isin(rows.units, rows.units[held_out])
        if train.any():
            yield np.flatnonzero(train), np.flatnonzero(held_out)


def holdout(rows: Rows, share: float, rng: Generator) -> Splits:
    """A random share of the units or, where rows have an order, the latest."""
    if rows.order is None:
        yield _holding_out(np.isin(np.arange(rows.count), rows.sample(share, rng)))
        return
    latest = rows.order >= np.quantile(rows.order, 1 - share, method="higher")
    yield np.flatnonzero(~np.isin(rows.units, rows.units[latest])), np.flatnonzero(latest)


def leave_one_out(rows: Rows, size: None, rng: Generator) -> Splits:
    if rows.unit_count > MOST_LEFT_OUT:
        raise AutoMLError(
            f"That is {rows.unit_count:,} searches, and the limit is {MOST_LEFT_OUT:,}. Use folds, "
            "such as 2x10."
        )
    return (_holding_out(rows.units == unit) for unit in range(rows.unit_count))


def _deal(rows: Rows, count: int, rng: Generator) -> Ints:
    """(rows,) a fold from 0 for each row, with each stratum spread evenly."""
    strata, order = rows.shuffled(rng)
    assigned = np.empty(len(order), dtype=np.intp)
    if rows.groups is None:
        assigned[order] = np.arange(len(order)) % count
        return assigned
    sizes = np.bincount(rows.units)
    loads = np.zeros((strata.max() + 1, count))
    for unit in order[np.argsort(-sizes[order], kind="stable")]:
        assigned[unit] = np.lexsort([loads.sum(axis=0), loads[strata[unit]]])[0]
        loads[strata[unit], assigned[unit]] += sizes[unit]
    return assigned[rows.units]


def _holding_out(marked: np.ndarray) -> tuple[Ints, Ints]:
    return np.flatnonzero(~marked), np.flatnonzero(marked)


SPLITTERS = [
    Splitter(
        name="folds",
        summary="Random folds, with each class spread evenly",
        split=folds,
        size=10,
        default=lambda shape: not shape.ordered,
    ),
    Splitter(
        name="time_folds",
        summary="Periods, each predicted from the rows before it",
        split=time_folds,
        size=5,
        default=lambda shape: shape.ordered,
    ),
    Splitter(name="holdout", summary="One split", split=holdout, size=0.3),
    Splitter(name="loo", summary="Each row, or each group, in turn", split=leave_one_out),
]
