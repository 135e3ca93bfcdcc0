"""Tables as CSV, xlsx or Parquet, in which text stays text when a spreadsheet opens them."""

import csv
import json
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from datetime import date, datetime
from importlib.util import find_spec
from io import BytesIO
from itertools import chain
from types import SimpleNamespace
from typing import Any, TypeAlias

from automl_core.core.problems import AutoMLError, Problem, Remedy, listed, missing_extra

Lines: TypeAlias = Sequence[Sequence[object]]

_FORMULA = re.compile(r"\s*[-+=@]")
_HARMLESS = re.compile(r"[-+]+|[-+]?[\d.,]+([eE][-+]?\d+)?")  # labels such as "+" and "-1"


def to_csv(header: Sequence[str], rows: Iterable[Iterable[object]], separator: str = ",") -> str:
    """Text that would run as a formula gets a leading apostrophe: tell of it with `csv_notes`."""
    lines: list[str] = []
    writer = csv.writer(SimpleNamespace(write=lines.append), delimiter=separator)
    writer.writerows(map(_cell, row) for row in chain([header], rows))
    # Told to end lines with \n, the writer would leave a cell's own \r unquoted.
    return "".join(line.removesuffix("\r\n") + "\n" for line in lines)


def as_csv_text(text: str) -> str:
    """The text, after an apostrophe if a spreadsheet would run it as a formula."""
    return f"'{text}" if _is_formula(text) else text


def csv_notes(rows: Iterable[Iterable[object]], *instead: Remedy) -> list[Problem]:
    """Says which cells `to_csv` alters, if any. `instead` is an output that leaves them alone."""
    altered = dict.fromkeys(repr(cell)[:40] for row in rows for cell in row if _is_formula(cell))
    note = (
        f"In the CSV, an apostrophe stands before {listed(list(altered))}, which a spreadsheet "
        "would otherwise run as a formula."
    )
    return [Problem.remark(note, *instead)] if altered else []


def to_xlsx(header: Sequence[str], rows: Lines, notes: Sequence[str] = ()) -> bytes:
    """A workbook whose cells have the types of their values. Any notes get a second sheet.

    A column of text becomes numbers or dates if each cell then shows as sent: not 007 or 1.10.
    """
    from xlsxwriter import Workbook

    typed = zip(*map(_typed, zip(*rows, strict=True)), strict=True)
    file = BytesIO()
    options = {"in_memory": True, "nan_inf_to_errors": True, "default_date_format": "yyyy-mm-dd"}
    with Workbook(file, options) as book:
        sheet, timed = book.add_worksheet(), book.add_format({"num_format": "yyyy-mm-dd hh:mm:ss"})
        sheet.add_write_handler(datetime, lambda _, *cell: sheet.write_datetime(*cell[:3], timed))
        sheet.add_write_handler(str, write_text)
        sheet.add_write_handler(tuple, _write_set)
        sheet.freeze_panes(1, 0)
        for number, row in enumerate(chain([header], typed)):
            if sheet.write_row(number, 0, row):
                raise AutoMLError(
                    "A workbook holds at most 1,048,576 rows, 16,384 columns and 32,767 "
                    "characters in a cell. Write a .csv or .parquet file."
                )
        sheet.set_column(0, len(header) - 1, 18)  # a date that does not fit shows as ###
        if notes:
            about = book.add_worksheet("Notes")
            about.add_write_handler(str, write_text)
            about.set_column(0, 0, 110, book.add_format({"text_wrap": True}))
            about.write_column(0, 0, notes)
    return file.getvalue()


def to_parquet(header: Sequence[str], rows: Lines, notes: Sequence[str] = ()) -> bytes:
    """A Parquet file, with the notes in its metadata."""
    if find_spec("pyarrow") is None:
        raise missing_extra("A Parquet file", "parquet")
    import pyarrow
    from pyarrow import parquet

    file = BytesIO()
    columns = [[row[position] for row in rows] for position in range(len(header))]
    metadata = {"notes": " ".join(notes)}
    parquet.write_table(pyarrow.table(columns, names=list(header), metadata=metadata), file)
    return file.getvalue()


EXACT_FORMATS: Mapping[str, Callable[[Sequence[str], Lines, Sequence[str]], bytes]] = {
    ".xlsx": to_xlsx,
    ".parquet": to_parquet,
}
"""By suffix, the formats whose cells have types, so that no text needs altering."""


def _typed(cells: Sequence[Any]) -> Sequence[object]:
    kinds: list[Callable[[str], object]] = [float, date.fromisoformat, datetime.fromisoformat]
    for kind in kinds if all(isinstance(cell, str) for cell in cells) else ():
        with suppress(ValueError):
            values = [kind(cell) if cell else None for cell in cells]
            if list(map(_as_shown, values)) == list(cells):
                return values
    return cells


def _as_shown(value: object) -> str | None:
    """None for what Excel would not show in full: a long number, an early date or a time zone."""
    if isinstance(value, float):
        return str(value).removesuffix(".0") if abs(value) < 1e11 else None
    if isinstance(value, date):
        return str(value) if value.year > 1900 and not getattr(value, "tzinfo", None) else None
    return ""


def _write_set(sheet: Any, row: int, column: int, labels: tuple[str, ...], *_: object) -> Any:
    return write_text(sheet, row, column, _joined(labels))


def _joined(labels: tuple[str, ...]) -> str:
    """A set of classes in one cell: a|b, with quotation marks as in CSV where a label has a |."""
    return str(csv.writer(SimpleNamespace(write=str), delimiter="|").writerow(labels)[:-2])


def _is_formula(value: object) -> bool:
    return isinstance(value, str) and bool(_FORMULA.match(value)) and not _HARMLESS.fullmatch(value)


def _cell(value: object) -> object:
    if isinstance(value, dict):
        return json.dumps(value, ensure_ascii=False)
    value = _joined(value) if isinstance(value, tuple) else value
    return as_csv_text(value) if isinstance(value, str) else value


def write_text(sheet: Any, row: int, column: int, text: str, style: Any = None) -> Any:
    """XlsxWriter's own `write` makes formulas and links of text."""
    if text.startswith("<r>") and text.endswith("</r>"):  # it would take this for its own XML
        styles = [style] if style else []
        return sheet.write_rich_string(row, column, text[0], text[1], text[2:], *styles)
    return sheet.write_string(row, column, text, style) if text else 0
