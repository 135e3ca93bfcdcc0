"""The columns that give each row its group, its subgroups, its time and its weight."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from automl_core.core.arrays import Floats, Ints
from automl_core.core.problems import AutoMLError, Problem, Problems
from automl_core.core.records import Levels
from automl_core.io.columns.dates import look_like_dates, numbers_are_dates, read_dates
from automl_core.io.columns.levels import one_spelling, read_levels
from automl_core.io.columns.numbers import NumberReader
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

    def take(self, rows: Ints) -> RowNames:
        """The groups and subgroups of some rows."""

        def taken(levels: Levels) -> Levels:
            return {name: [cells[row] for row in rows] for name, cells in levels.items()}

        return RowNames(taken(self.groups), taken(self.subgroups))

    @property
    def group_codes(self) -> Ints | None:
        """A number for each row's group. Case is ignored, lest one individual be split in two."""
        for names in self.groups.values():
            return np.unique([name.casefold() for name in names], return_inverse=True)[1]
        return None


def row_names(problems: Problems, reader: NumberReader, group: str | None) -> RowNames:
    """The groups, if these rows have that column, and the subgroups that the options ask for."""
    grid, groups, subgroups = reader.grid, {}, {}
    if group is not None and (j := grid.find(group)) is not None:
        groups[grid.names[j]] = problems.attempt(group, read_groups, reader, j) or []
    for name in reader.options.by:
        if (j := problems.attempt(None, grid.position, name)) is not None:
            subgroups[grid.names[j]] = problems.attempt(name, read_subgroups, reader, j) or []
    return RowNames(groups, subgroups)


def read_groups(reader: NumberReader, j: int) -> list[str]:
    names = [name or "" for name in read_levels(reader.grid.cells(j), reader.blanks)]
    wanted = "every row needs a group, if only one of its own"
    _require(reader.grid, j, np.array([*map(bool, names)]), wanted)
    return one_spelling(names)


def read_subgroups(reader: NumberReader, j: int) -> list[str]:
    """Each row's subgroup. Rows without one form a subgroup too."""
    grid = reader.grid
    levels = one_spelling(n or NO_LEVEL for n in read_levels(grid.cells(j), reader.blanks))
    if (count := len(set(levels))) > (most := int(np.clip(len(grid) // 5, 20, MOST_SUBGROUPS))):
        raise AutoMLError(
            f"Column {grid.names[j]!r} has {count:,} values in {len(grid):,} rows, and {most} "
            f"subgroups at most can be scored. Add a column of bands or regions, and name that.",
            option="by",
        )
    return levels


def read_times(reader: NumberReader, j: int) -> Floats:
    """Dates, or numbers that rise with time."""
    grid = reader.grid
    parsed = reader.read(j)
    if grid.names[j] in grid.date_formats or (
        look_like_dates(dict.fromkeys(reader.present(j)))
        if parsed.strays
        else numbers_are_dates(grid, j, parsed.values)
    ):
        parsed, _ = read_dates(grid, j, reader.markers, reader.options.dates)
    elif not parsed.strays:  # 04.21 is a month or a day, and as a number it would sort wrongly
        parsed.values[[bool(re.match(r"0\d\.\d\d$", cell)) for cell in grid.cells(j)]] = np.nan
    wanted = "the order in time needs a number, or a date such as 2021-04-15, in every row"
    _require(grid, j, ~np.isnan(parsed.values), wanted)
    return reader.finite(j, parsed)


def weigh(reader: NumberReader, target: Target, name: str | None) -> tuple[Target, Floats | None]:
    """The target without any rows of weight 0, and the others' weights if there are any."""
    if name is None or (j := reader.grid.find(name)) is None:
        return target, None
    reader = NumberReader(reader.grid.take(target.rows), reader.options)
    weights = reader.finite(j, reader.read(j))
    _require(reader.grid, j, weights >= 0, "every row needs a weight of 0 or more")
    used = weights > 0
    lost = sorted(set(target.y.tolist()) - set(target.y[used].tolist())) if target.classes else []
    if lost or not used.any():
        rows = f"row of class {target.classes[lost[0]]!r}" if used.any() else "row"
        raise AutoMLError(f"Every {rows} has a weight of zero in {name!r}.", option="weight")
    message = f"The rows are weighted by {name!r}, so every figure is for their population."
    message += f" Rows of weight 0 were left out: {(~used).sum():,}." * (not used.all())
    problems = (*target.problems, Problem.settled("weighted", message))
    target = replace(target, rows=target.rows[used], y=target.y[used], problems=problems)
    return target, weights[used]


def _require(grid: Grid, j: int, good: np.ndarray, wanted: str) -> None:
    """Stops at the first row that is not `good`."""
    if len(bad := np.flatnonzero(~good)):
        found = f"holds {shown(cell)}" if (cell := grid.cells(j)[bad[0]]) else "is empty"
        mend = f"Such rows: {len(bad):,}. Correct them, or remove them."
        raise grid.error(bad[0], j, f"The cell {found}, but {wanted}. {mend}")
