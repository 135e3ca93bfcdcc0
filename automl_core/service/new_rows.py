"""What worker processes do with new rows, for the pages."""

from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime
from pathlib import Path

from automl_core.account.telling import load_account
from automl_core.core.options import ReadOptions
from automl_core.core.problems import Problem
from automl_core.core.recipe import Recipe
from automl_core.io.spreadsheet import to_csv, to_xlsx
from automl_core.service.config import Config
from automl_core.store.database import open_database
from automl_core.store.runs import Run

ROWS = 500  # on a page
COLUMNS = 30  # of the user's, on a page


@dataclass(frozen=True)
class Sheet:
    """Each row's identifier, its place in the file, its predictions, then its other cells."""

    header: Sequence[str]
    rows: Sequence[Sequence[object]]
    answers: range  # the positions of the predictions
    total: int  # rows in the file
    counts: Counter[object]  # of all those rows, by the class predicted
    columns_left: int  # those of the file that only a download has
    problems: Sequence[Problem]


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
    if not xlsx:
        return to_csv(sheet.header, sheet.rows).encode("utf-8-sig")  # Excel needs the mark
    columns = enumerate(zip(*sheet.rows, strict=True))
    typed = (cells if j in sheet.answers else _typed([*map(str, cells)]) for j, cells in columns)
    with open_database(config.db).reading() as connection:
        caveats = load_account(connection, run).caveats
    return to_xlsx(sheet.header, list(zip(*typed, strict=True)), caveats)


def _predict(
    config: Config, run: Run, table: Path, options: ReadOptions, part: slice, most: int | None
) -> Sheet:
    from automl_core.export.files import model_of_run
    from automl_core.io.files import load_new_rows

    model = model_of_run(open_database(config.db), run, config.plugins)
    found = model.predict_file(table, options)
    grid, _ = load_new_rows(table, model.recipe, options)
    names = () if grid.is_sparse else grid.names[:most]  # spelt out, its zeros would be endless
    first = _identifier(names, model.recipe)
    ours = [grid.unit, *found.columns]
    columns = [
        (f"{name} (yours)" if name in ours else name, grid.cells(grid.position(name))[part])
        for name in dict.fromkeys([*first, *names])
    ]
    answers = zip(*found.rows[part], strict=True)
    columns[len(first) : len(first)] = zip(
        ours, [grid.lines[part].tolist(), *answers], strict=False
    )
    return Sheet(
        [name for name, _ in columns],
        list(zip(*(cells for _, cells in columns), strict=True)),
        range(len(first) + 1, len(first) + len(ours)),
        len(grid),
        Counter(row[0] for row in found.rows if model.recipe.classes),
        len(names) and len(grid.names) - len(names),
        found.problems,
    )


def _identifier(names: Sequence[str], recipe: Recipe) -> list[str]:
    """The column that names the rows, if any: as in training, or a first one that is not used."""
    known = [name for name in names if recipe.kinds.get(name) in ("identifier", "group")]
    return known[:1] or [n for n in names[:1] if recipe.kinds.get(n, "dropped") == "dropped"]


def _typed(cells: Sequence[str]) -> Sequence[object]:
    """A column as numbers or dates if each would show as it was sent, so not 007 or 1.10."""
    from automl_core.io.grid import spell

    kinds: list[Callable[[str], object]] = [float, date.fromisoformat, datetime.fromisoformat]
    for kind in kinds:
        with suppress(ValueError):
            values = [kind(cell) if cell else None for cell in cells]
            if list(map(spell, values)) == cells and all(map(_fits_excel, values)):
                return values
    return cells


def _fits_excel(value: object) -> bool:
    """It has no infinity, no time zone and no early dates, and shows 15 digits."""
    if isinstance(value, date):
        return value.year > 1900 and getattr(value, "tzinfo", None) is None
    return not isinstance(value, float) or abs(value) < 1e15
