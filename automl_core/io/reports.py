"""What `inspect` says of each column."""

from dataclasses import dataclass
from itertools import compress, islice

import numpy as np

from automl_core.core.options import ReadOptions
from automl_core.core.recipe import Kind
from automl_core.io.columns.features import Features
from automl_core.io.columns.kinds import Column
from automl_core.io.columns.numbers import NumberReader
from automl_core.io.grid import Grid, spell


@dataclass(frozen=True)
class ColumnReport:
    name: str
    kind: Kind
    reason: str
    missing: int
    distinct: int
    examples: tuple[str, ...]


def column_reports(
    grid: Grid, options: ReadOptions, features: Features
) -> tuple[ColumnReport, ...]:
    reader = NumberReader(grid, options)
    return tuple(_report(reader, j, column) for j, column in enumerate(features.columns))


def _report(reader: NumberReader, j: int, column: Column) -> ColumnReport:
    grid, values = reader.grid, column.values
    if grid.is_sparse and grid.stored[j] and not column.words:
        start, stop = grid.numbers.indptr[grid.slots[j] : grid.slots[j] + 2]
        if start == stop:  # most columns of a wide file, which NumPy's calls would make slow
            return ColumnReport(grid.names[j], column.kind, column.reason, 0, 1, ("0",))
        values = np.append(grid.numbers.data[start:stop], [0.0] * int(stop - start < len(grid)))
    if values is None:
        cells = column.words or reader.filled(j)
        distinct = dict.fromkeys(cell for cell in cells if cell is not None)
        missing, count, examples = cells.count(None), len(distinct), tuple(islice(distinct, 3))
    else:
        present = values[values == values]
        rising = np.sort(present)
        missing = len(values) - len(present)
        count = int(np.count_nonzero(rising[1:] != rising[:-1])) + bool(len(present))
        examples = tuple(map(spell, islice(dict.fromkeys(present[:20].tolist()), 3)))
        if column.kind == "date" or column.unit:
            examples = tuple(islice(compress(grid.cells(j), values == values), 3))
    return ColumnReport(grid.names[j], column.kind, column.reason, missing, count, examples)
