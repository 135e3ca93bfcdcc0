"""Numbers that are no measurements: codes for a missing cell, such as -999, and slips."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from automl_core.core.arrays import Floats
from automl_core.core.problems import Problem, Remedy, listed, remedy
from automl_core.core.table import Table

_UNSIGNED = np.array(
    [10**digits - less for digits in range(2, 10) for less in (1, 2, 3)]
    + [int(digit * count) for digit in "78" for count in range(2, 8)]
    + [99.9, 999.9, 9999.9, 99.99, 999.99]
)
CODES = np.concatenate([_UNSIGNED, -_UNSIGNED, [-1, -7, -8, -9, -9.9, -9.99, -999.25]])
_FEWEST_VALUES = 5  # among fewer, no value stands out
_USUAL_TAIL = 4  # of a normal sample, in median deviations from the median


def allowance(columns: int) -> float:
    """Among thousands of columns some have an extreme value by chance, so it takes more."""
    return float(max(1, np.sqrt(columns / 30)))


def find_codes(names: Sequence[str], values: Floats) -> dict[str, tuple[float, ...]]:
    """By column, its values that are written like a code and stand apart from all the others."""
    ends = np.isin(np.fmin.reduce(values), CODES) | np.isin(np.fmax.reduce(values), [*CODES, 9])
    margin = allowance(len(names))
    found = {names[j]: _codes(values[:, j], margin) for j in np.flatnonzero(ends).tolist()}
    return {name: tuple(sorted(map(float, codes))) for name, codes in found.items() if codes}


def _codes(column: Floats, margin: float) -> list[float]:
    distinct, counts = np.unique(column[~np.isnan(column)], return_counts=True)
    plain = distinct[~np.isin(distinct, CODES)]
    if len(plain) < 2:
        return []
    # On a scale that ends by 5, a recurring 9 is a code, and so is an 8 beside it.
    scale = plain[plain < 8]
    short = len(scale) > 1 and set(scale) <= {*range(6)} and (np.diff(scale) == 1).all()
    nines = short and plain[-1] == 9 and (column >= 8).sum() >= 3 * margin
    codes, plain = ([*plain[plain >= 8]], scale) if nines else ([], plain)
    # Codes are written like one another, so 88 and 99 do not hide 999, nor 998 beside it.
    rest = distinct[(distinct >= plain[0]) & (distinct <= plain[-1])]
    for value in np.setdiff1d(distinct[distinct > plain[-1]], codes):
        if value - rest[-1] > margin * max(1, _tail(rest) / _USUAL_TAIL) * np.ptp(rest):
            codes.append(value)
        else:
            rest = np.append(rest, value)
    for value, count in zip(distinct[distinct < min(plain[0], 0)], counts, strict=False):
        gap, alone = plain[0] - value, plain[0] >= 0 and count > margin
        if value == -1:  # a real one is the next step of its scale, or the end of -1 to 1
            alone = alone and gap > 1.5 * np.median(np.diff(rest[:6])) and rest[-1] > 1
        if (alone or gap > margin * np.ptp(rest)) and (value != -1 or len(rest) > 2):
            codes.append(value)
    return codes


def _tail(rising: Floats) -> float:
    """How far the greatest value lies from the median, in median deviations."""
    middle = np.median(rising)
    return float((rising[-1] - middle) / np.median(np.abs(rising - middle)))


def without_codes(table: Table, codes: Mapping[str, Sequence[float]]) -> Table:
    """The table with those cells missing."""
    at = {j: codes[name] for j, name in enumerate(table.layout.numeric) if name in codes}
    dense = table.dense.copy() if at else table.dense
    for j, values in at.items():
        dense[np.isin(dense[:, j], values), j] = np.nan
    return replace(table, dense=dense)


def codes_problem(codes: Mapping[str, Sequence[float]], *ways: Remedy) -> Problem:
    spelt = (" and ".join(f"{value:.10g}" for value in values) for values in codes.values())
    found = listed([f"{values} in {name!r}" for name, values in zip(codes, spelt, strict=True)])
    message = f"Codes that stand apart from a column's other values are read as missing: {found}."
    return Problem.settled("missing_code", message, *ways, column=next(iter(codes)))


def wild_values(names: Sequence[str], values: Floats) -> Iterator[Problem]:
    """A note on rare extremes that lie further from the rest than ten times their range."""
    found = []
    for sign in (1, -1):
        top, bottom = np.fmax.reduce(sign * values), np.fmin.reduce(sign * values)
        second = (sign * values).max(axis=0, where=sign * values < top, initial=-1e300)
        far = (top - second > 10 * (second - bottom)) & (second > bottom)
        for j in np.flatnonzero(far).tolist():
            column = sign * values[:, j]
            rest, others = np.unique(column[column < top[j]]), (column < top[j]).sum()
            rare = (column == top[j]).sum() <= max(1, others / 9) and len(rest) >= _FEWEST_VALUES
            bar = max(10, _tail(rest)) * allowance(len(names)) * np.ptp(rest)
            if rare and top[j] - rest[-1] > bar:
                found.append(f"{sign * top[j]:g} in {names[j]!r}")
    if found:
        message = (
            f"Far from all other values: {listed(found)}. The estimate includes what that costs. "
            "If it is a slip, correcting it may give a better model."
        )
        yield Problem.note("wild_value", message, remedy("If it is a code", missing=None))
