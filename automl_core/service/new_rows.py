"""What child processes do with new rows, for the pages. Imports are inside, as in `work`."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from automl_core.core.options import ReadOptions
from automl_core.core.problems import Problem
from automl_core.core.records import Value
from automl_core.io.spreadsheet import to_csv, to_xlsx
from automl_core.service.config import Config
from automl_core.service.survey import sheets_of
from automl_core.store.database import open_database
from automl_core.store.runs import Run

ROWS = 500  # on a page
COLUMNS = 30  # of the user's own, on a page


@dataclass(frozen=True)
class Sheet:
    """Each row's place in the file, then its `answers` columns of predictions, then its cells."""

    header: Sequence[str]
    rows: Sequence[Sequence[Value]]
    answers: int
    total: int  # rows in the file
    columns_left: int  # those of the file that only a download has
    messages: Sequence[Problem]
    sheets: Sequence[str]  # of a workbook


@dataclass(frozen=True)
class Outline:
    rows: int
    columns: Sequence[str]
    notes: Sequence[Problem]


def outline(config: Config, run: Run, table: Path, options: ReadOptions) -> Outline:
    from automl_core.export.files import model_of_run
    from automl_core.io.files import load_new_rows

    model = model_of_run(open_database(config.db), run, config.plugins)
    grid, _ = load_new_rows(table, model.recipe, options)
    return Outline(len(grid), list(grid.names), [p for p in grid.problems if p.treatment != "stop"])


def predict_page(config: Config, run: Run, table: Path, options: ReadOptions, page: int) -> Sheet:
    return _predict(config, run, table, options, slice(ROWS * (page - 1), ROWS * page), COLUMNS)


def predict_file(config: Config, run: Run, table: Path, options: ReadOptions, xlsx: bool) -> bytes:
    sheet = _predict(config, run, table, options, slice(None), None)
    if xlsx:
        return to_xlsx(sheet.header, [[_typed(cell) for cell in row] for row in sheet.rows])
    return to_csv(sheet.header, sheet.rows).encode("utf-8-sig")  # Excel needs the byte order mark


def _predict(
    config: Config, run: Run, table: Path, options: ReadOptions, part: slice, most: int | None
) -> Sheet:
    from automl_core.export.files import model_of_run
    from automl_core.io.files import load_new_rows

    model = model_of_run(open_database(config.db), run, config.plugins)
    found = model.predict_file(table, options)
    grid, _ = load_new_rows(table, model.recipe, options)
    names = () if grid.is_sparse else grid.names[:most]  # spelt out, its zeros would be endless
    cells = [grid.cells(j)[part] for j in range(len(names))]
    rows = zip(grid.lines[part].tolist(), found.rows[part], *cells, strict=True)
    ours = [grid.unit, *found.columns]
    return Sheet(
        [*ours, *(f"{name} (yours)" if name in ours else name for name in names)],
        [(line, *answers, *own) for line, answers, *own in rows],
        len(found.columns),
        len(grid),
        len(names) and len(grid.names) - len(names),
        found.problems,
        sheets_of(table),
    )


def _typed(cell: Value) -> Value:
    """A number in place of text that spells it in the usual way, so not 007 or 1e5."""
    if isinstance(cell, str) and re.fullmatch(r"-?(0|[1-9]\d{0,14})(\.\d+)?", cell, re.ASCII):
        return float(cell)
    return cell
