"""What belongs to each row beside its features: its target, weight, group, subgroups and time."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from automl_core.core.arrays import Floats, Ints
from automl_core.core.problems import AutoMLError, Problem, Problems
from automl_core.core.records import Levels
from automl_core.core.rows import RowInfo
from automl_core.io.columns.cells import Cells, Reader
from automl_core.io.columns.dates import look_like_dates, numbers_are_dates, read_dates
from automl_core.io.columns.levels import read_names
from automl_core.io.columns.target import Target
from automl_core.io.grid import Grid, shown

NO_LEVEL = "(missing)"
MOST_SUBGROUPS = 200


@dataclass(frozen=True)
class RowNames:
    """Each row's group, subgroups and time, as the user typed them."""

    groups: Levels = field(default_factory=dict)  # one column at most
    subgroups: Levels = field(default_factory=dict)
    times: Sequence[str] = ()

    @property
    def levels(self) -> Levels:
        return {**self.groups, **self.subgroups}


@dataclass(frozen=True, eq=False)
class Cases:
    """The rows that have a target, and a weight above 0."""

    grid: Grid
    target: Target
    info: RowInfo
    names: RowNames


def read_cases(problems: Problems, reader: Reader, target: Target | None) -> Cases:
    """The cases, with those of the options' roles that the grid has.

    What stops the reading is added to `problems`, which the caller must check. If the target could
    not be read, all rows are looked at, so that one attempt shows all there is to mend.
    """
    options, size = reader.options, len(reader.grid)
    target = target or Target(np.arange(size), np.zeros(size), (), ())
    reader, weights = Reader(reader.grid.take(target.rows), options), None
    cells = reader.find(options.weight)
    if cells and (weighed := problems.attempt(cells.name, _weighed, cells, target)):
        target, used, weights = weighed
        reader = Reader(reader.grid.take(used), options)

    groups, subgroups, codes, order = {}, {}, None, None
    if cells := reader.find(options.group):
        groups[cells.name] = problems.attempt(cells.name, read_groups, cells) or []
        codes = np.unique([name.casefold() for name in groups[cells.name]], return_inverse=True)[1]
    for name in options.by:
        if cells := problems.attempt(None, reader.named, name):
            subgroups[cells.name] = problems.attempt(name, _subgroups, cells) or []
    if times := reader.find(options.order_by):
        order = problems.attempt(times.name, _order, times)
    names = RowNames(groups, subgroups, times.typed if times else ())
    return Cases(reader.grid, target, RowInfo(target.y, codes, order, weights), names)


def read_groups(cells: Cells) -> list[str]:
    """Each row's group. Case is ignored, lest one individual be split in two."""
    names = read_names(cells.typed, cells.reader.blanks)
    named = np.array([bool(name) for name in names])
    _require(cells, named, "every row needs a group, if only one of its own")
    return names


def _subgroups(cells: Cells) -> list[str]:
    """Each row's subgroup. Rows without one form a subgroup too."""
    levels = [name or NO_LEVEL for name in read_names(cells.typed, cells.reader.blanks)]
    count, most = len(set(levels)), int(np.clip(len(levels) // 5, 20, MOST_SUBGROUPS))
    if count > most:
        raise AutoMLError(
            f"Column {cells.name!r} has {count:,} values in {len(levels):,} rows, and {most} "
            f"subgroups at most can be scored. Add a column of bands or regions, and name that.",
            option="by",
        )
    return levels


def _order(cells: Cells) -> Floats:
    """Dates, or numbers that rise with time."""
    parsed, declared = cells.plain, cells.name in cells.grid.date_formats
    if declared or numbers_are_dates(cells) or (parsed.strays and look_like_dates(cells)):
        parsed = read_dates(cells)[0]
    elif not parsed.strays:  # 04.21 is a month or a day, and as a number it would sort wrongly
        parsed.values[[bool(re.match(r"0\d\.\d\d$", cell)) for cell in cells.typed]] = np.nan
    wanted = "the order in time needs a number, or a date such as 2021-04-15, in every row"
    _require(cells, ~np.isnan(parsed.values), wanted)
    return cells.checked(parsed, "a number")


def _weighed(cells: Cells, target: Target) -> tuple[Target, Ints, Floats]:
    """The target without the rows of weight 0, the positions of the others, and their weights."""
    _require(cells, cells.plain.values >= 0, "every row needs a weight of 0 or more")
    name, weights = cells.name, cells.amounts()
    used = np.flatnonzero(weights)
    lost = np.setdiff1d(target.y, target.y[used]).tolist() if target.classes else []
    if lost or not len(used):
        rows = f"row of class {target.classes[lost[0]]!r}" if len(used) else "row"
        raise AutoMLError(f"Every {rows} has a weight of zero in {name!r}.", option="weight")
    message = f"The rows are weighted by {name!r}, so every figure is for their population."
    if unused := len(weights) - len(used):
        message += f" Rows of weight 0 were left out: {unused:,}."
    said = (*target.problems, Problem.settled("weighted", message))
    target = replace(target, rows=target.rows[used], y=target.y[used], problems=said)
    return target, used, weights[used]


def _require(cells: Cells, good: np.ndarray, wanted: str) -> None:
    """Stops at the first row that is not `good`."""
    if len(bad := np.flatnonzero(~good)):
        found = f"holds {shown(cell)}" if (cell := cells.typed[bad[0]]) else "is empty"
        mend = f"Such rows: {len(bad):,}. Correct them, or remove them."
        raise cells.error(bad[0], f"The cell {found}, but {wanted}. {mend}")
