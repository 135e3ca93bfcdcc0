"""A summary of the training columns, and how a later cohort differs from it. No model uses it."""

from collections.abc import Collection, Iterator
from dataclasses import replace

import numpy as np
from scipy.special import ndtri

from automl_core.core.arrays import Floats
from automl_core.core.outcome import Shift
from automl_core.core.records import Document
from automl_core.core.table import Dataset, Table

NOTABLE = 0.25  # a standardised difference, from which cohorts are usually called unlike
FALSE_ALARMS = 0.01  # of cohorts from the same population, over all their columns


def profile_of(data: Dataset | Table) -> Document:
    """Of the target and the dense columns, as JSON.

    `numbers` has each column's mean, standard deviation and missing share. `levels` has the share
    of each of its levels, and then the missing share.
    """
    table = data if isinstance(data, Table) else data.table
    layout, dense = table.layout, table.dense
    names, values = layout.numeric, dense[:, : len(layout.numeric)]
    coded = dict(zip(layout.categorical, dense[:, len(names) :].T, strict=True))
    counts = {name: len(levels) for name, levels in layout.categorical.items()}
    if isinstance(data, Dataset) and data.target not in layout.columns:  # in Python, y can be both
        if data.classes:
            coded[data.target], counts[data.target] = data.y, len(data.classes)
        elif data.y.dtype.kind == "f":
            names, values = (*names, data.target), np.column_stack([values, data.y])
    present = ~np.isnan(values)
    size = np.maximum(present.sum(axis=0), 1)
    mean = values.sum(axis=0, where=present) / size
    deviation = np.sqrt(((values - mean) ** 2).sum(axis=0, where=present) / size)
    moments = np.nan_to_num([mean, deviation, 1 - present.mean(axis=0)]).T.tolist()
    return {
        "rows": len(data),
        "numbers": dict(zip(names, moments, strict=True)),
        "levels": {name: _shares(codes, counts[name]) for name, codes in coded.items()},
    }


def shifts(training: Document, cohort: Dataset | Table, columns: Collection[str]) -> list[Shift]:
    """The largest shift of each of these columns that has one, largest first.

    The cohort must be in the layout of training.
    """
    found = list(_comparisons(training, cohort, columns))
    bar = float(ndtri(1 - FALSE_ALARMS / (2 * max(len(found), 1))))
    notable = [shift for shift, z in found if abs(shift.difference) >= NOTABLE and z > bar]
    largest: dict[str, Shift] = {}
    for shift in sorted(notable, key=lambda shift: -abs(shift.difference)):
        largest.setdefault(shift.column, shift)
    return list(largest.values())


def is_training_data(training: Document, cohort: Dataset, columns: Collection[str]) -> bool:
    """Whether these are the very rows of training, as far as a summary can tell."""
    if training["rows"] != len(cohort):
        return False
    differences = [shift.difference for shift, _ in _comparisons(training, cohort, columns)]
    features = set(columns) - {cohort.target}
    summarised = features & {*training["numbers"], *training["levels"]}
    return bool(summarised) and bool(np.allclose(differences, 0, atol=1e-9))


def _comparisons(
    then: Document, cohort: Dataset | Table, columns: Collection[str]
) -> Iterator[tuple[Shift, float]]:
    now = profile_of(cohort)
    rows = np.array([then["rows"], now["rows"]])
    if isinstance(cohort, Dataset):
        levels = {cohort.target: cohort.classes, **cohort.table.layout.categorical}
    else:
        levels = dict(cohort.layout.categorical)
    for name in sorted(columns):
        if name in then["numbers"] and name in now["numbers"]:
            means, deviations, missing = np.array([then["numbers"][name], now["numbers"][name]]).T
            yield _of_shares(name, None, missing, rows)
            if (present := rows * (1 - missing)).min() > 1:
                yield _compared(Shift(name, "mean", None, *means.tolist()), deviations**2, present)
        elif name in then["levels"] and name in now["levels"]:
            shares = np.array([then["levels"][name], now["levels"][name]]).T
            for level, both in zip([*levels[name], None], shares, strict=True):
                yield _of_shares(name, level, both, rows)


def _of_shares(name: str, level: str | None, shares: Floats, rows: Floats) -> tuple[Shift, float]:
    shift = Shift(name, "missing" if level is None else "share", level, *shares.tolist())
    return _compared(shift, shares * (1 - shares), rows)


def _compared(shift: Shift, variances: Floats, rows: Floats) -> tuple[Shift, float]:
    """The gap in standard deviations, and in standard errors if the two were one population."""
    gap = shift.cohort - shift.training
    if abs(gap) <= 1e-12 * abs(shift.training):
        return shift, 0.0
    scale = float(np.sqrt(variances.mean())) or abs(gap) / 2  # two constants
    weights = rows / rows.sum()
    together = weights @ variances + weights.prod() * gap**2
    z = abs(gap) / float(np.sqrt(together * (1 / rows).sum()))
    return replace(shift, difference=gap / scale), z


def _shares(codes: Floats, levels: int) -> list[float]:
    counts = np.bincount(np.nan_to_num(codes, nan=levels).astype(int), minlength=levels + 1)
    return list((counts / len(codes)).tolist())
