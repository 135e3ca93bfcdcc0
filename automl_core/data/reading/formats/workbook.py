"""Excel workbooks."""

from __future__ import annotations

import re
import zlib
from collections.abc import Collection
from dataclasses import replace
from io import BytesIO
from zipfile import BadZipFile, ZipFile

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from automl_core.data.reading import limits
from automl_core.data.reading.formats.header import Record, build_grid, filled, find_header
from automl_core.data.reading.grid import Grid, spell
from automl_core.data.reading.options import ReadOptions
from automl_core.data.table import name_key
from automl_core.errors import AutoMLError, unknown

_EXTENT = re.compile(rb'<dimension ref="\w+:([A-Z]+)(\d+)"')
_VOID = re.compile(
    rb'<c r="(\w+)"(?:[^>]* t="e"|(?![^>]* t="str")[^>]*><f\b[^<]*</f>(?:<v ?/>|<v></v>)?</c>)'
)


def read_workbook(data: bytes, options: ReadOptions, expected: Collection[str]) -> Grid:
    try:
        notes = _look_over(data) if data.startswith(b"PK") else ()
        book = CalamineWorkbook.from_filelike(BytesIO(data))
        names = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
        if options.sheet is not None:
            names = [name for name in book.sheet_names if name_key(name) == name_key(options.sheet)]
            if not names:
                raise unknown("sheet", options.sheet, book.sheet_names)
        sheet = _choose(
            [book.get_sheet_by_name(name) for name in names or book.sheet_names], expected
        )
    except (BadZipFile, CalamineError, zlib.error, RuntimeError) as error:
        raise AutoMLError(
            f"The file cannot be read as a workbook ({error}). Save it again as .xlsx or CSV; "
            "if it is a zip archive, unpack it."
        ) from None
    grid = build_grid(_records(sheet), options.header, expected, "row")
    return replace(grid, notes=(*grid.notes, *notes))


def _look_over(data: bytes) -> tuple[str, ...]:
    """Refuses a workbook past a limit, and notes the cells that calamine silently leaves empty."""
    void: list[bytes] = []
    with ZipFile(BytesIO(data)) as archive:
        limits.check_bytes(sum(entry.file_size for entry in archive.infolist()))
        for entry in archive.infolist():
            part = archive.read(entry)
            # A sheet is loaded as a full rectangle, however few cells are filled.
            if extent := _EXTENT.search(part, 0, 4096):
                width = sum((letter - 64) * 26**i for i, letter in enumerate(extent[1][::-1]))
                limits.check_shape(cells=width * int(extent[2]))
            void += _VOID.findall(part)
    return tuple(
        f"Cells that hold an error such as #DIV/0!, or a formula with no saved value, are read as "
        f"missing. The workbook has {len(void):,}, the first at {first.decode()}."
        for first in void[:1]
    )


def _choose(sheets: list[CalamineSheet], expected: Collection[str]) -> CalamineSheet:
    heads = [(sheet, list(filled(_records(sheet, 30)))) for sheet in sheets]
    used = [sheet for sheet, head in heads if head] or sheets[:1]
    fitting = [sheet for sheet, head in heads if head and find_header(head, expected)[1]] or used
    if len(fitting) > 1:
        listed = ", ".join(repr(sheet.name) for sheet in fitting)
        raise AutoMLError(f"The workbook has several sheets: {listed}. Choose one with --sheet.")
    return fitting[0]


def _records(sheet: CalamineSheet, most: int | None = None) -> list[Record]:
    top, left = sheet.start or (0, 0)
    rows = [[spell(cell) for cell in row] for row in sheet.to_python(nrows=most)]
    # A cell merged down a column stands for each row it spans. Only the first holds its value.
    for (first, column), (last, last_column) in sheet.merged_cell_ranges or ():
        spanned = rows[first - top : last - top + 1] if first >= top else []
        if column == last_column and spanned and 0 <= (j := column - left) < len(spanned[0]):
            for row in spanned:
                row[j] = spanned[0][j]
    return list(enumerate(rows, top + 1))
