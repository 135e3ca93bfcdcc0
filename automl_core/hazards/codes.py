"""Numbers that are no measurements: codes for a missing cell, such as -999, and slips."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from automl_core.core.arrays import Floats
from automl_core.core.problems import Problem, Remedy, listed, remedy
from automl_core.core.table import Table

_NINES = [
    sign * (10**digits - less) for sign in (1, -1) for digits in range(2, 10) for less in (1, 2, 3)
]
_REPEATED = [
    sign * int(digit * count) for sign in (1, -1) for digit in "78" for count in range(2, 8)
]
CODES = np.array(
    [
        -1,
        -7,
        -8,
        -9,
        *_NINES,
        *_REPEATED,
        99.9,
        999.9,
        9999.9,
        99.99,
        999.99,
        -9.9,
        -9.99,
        -99.9,
        -999.9,
        -999.25,
    ]
)
_FEWEST_VALUES = 5  # among fewer, no value stands out
_USUAL_TAIL = 4  # of a normal sample, in median deviations from the median


def allowance(columns: int) -> float:
    """Among thousands of columns some have an extreme value by chance, so it takes more."""
    return float(max(1, np.sqrt(columns / 30)))


def find_codes(names: Sequence[str], values: Floats) -> dict[str, tuple[float, ...]]:
    """By column, its values that are written like a code and stand apart from all the others."""
    ends = np.isin(np.fmin.reduce(values), CODES) | np.isin(np.fmax.reduce(values), CODES)
    found = {
        names[j]: _codes(values[:, j], allowance(len(names))) for j in np.flatnonzero(ends).tolist()
    }
    return {name: codes for name, codes in found.items() if codes}


def _codes(column: Floats, margin: float) -> tuple[float, ...]:
    distinct, counts = np.unique(column[~np.isnan(column)], return_counts=True)
    plain = distinct[~np.isin(distinct, CODES)]
    if len(plain) < 2:
        return ()
    # Codes are written like one another, so 88 and 99 do not hide 999, nor 998 beside it.
    codes, rest = [], distinct[(distinct >= plain[0]) & (distinct <= plain[-1])]
    for value in distinct[distinct > plain[-1]]:
        tail = (rest[-1] - np.median(rest)) / np.median(np.abs(rest - np.median(rest)))
        if value - rest[-1] > margin * max(1, tail / _USUAL_TAIL) * np.ptp(rest):
            codes.append(value)
        else:
            rest = np.append(rest, value)
    for value, count in zip(distinct[distinct < plain[0]], counts, strict=False):
        far = plain[0] - value > margin * np.ptp(rest) and (value != -1 or len(rest) > 2)
        only_negative = value <= -7 and plain[0] >= 0 and count > margin
        if value < 0 and (far or only_negative):
            codes.append(value)
    return tuple(sorted(map(float, codes)))


def without_codes(table: Table, codes: Mapping[str, Sequence[float]]) -> Table:
    """The table with those cells missing."""
    at = {j: codes[name] for j, name in enumerate(table.layout.numeric) if name in codes}
    dense = table.dense.copy() if at else table.dense
    for j, values in at.items():
        dense[np.isin(dense[:, j], values), j] = np.nan
    return replace(table, dense=dense)


def codes_problem(codes: Mapping[str, Sequence[float]], *ways: Remedy) -> Problem:
    found = [
        f"{' and '.join(f'{v:.10g}' for v in values)} in {name!r}" for name, values in codes.items()
    ]
    message = (
        f"Codes that stand far from a column's other values are read as missing: {listed(found)}."
    )
    return Problem.settled("missing_code", message, *ways, column=next(iter(codes)))


def wild_values(names: Sequence[str], values: Floats) -> Iterator[Problem]:
    """A note on rare extremes that lie further from the rest than ten times their range."""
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
    if found:
        message = (
            f"Far from all other values: {listed(found)}. The estimate includes what that costs. "
            "If it is a slip, correcting it may give a better model."
        )
        yield Problem.note("wild_value", message, remedy("If it is a code", missing=None))


def _is_wild(values: Floats, columns: int) -> bool:
    """Whether the greatest value is rare, and more than a long tail explains."""
    distinct, counts = np.unique(values[~np.isnan(values)], return_counts=True)
    rest, extreme = distinct[:-1], distinct[-1]
    middle = np.median(rest)
    tail = (rest[-1] - middle) / np.median(np.abs(rest - middle))
    rare = counts[-1] <= max(1, 0.1 * counts.sum())
    return bool(rare and extreme - rest[-1] > max(10, tail) * allowance(columns) * np.ptp(rest))
