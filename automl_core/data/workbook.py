"""Excel workbooks."""

from __future__ import annotations

import re
from collections.abc import Collection
from io import BytesIO
from zipfile import BadZipFile, ZipFile

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook

from automl_core.data import limits
from automl_core.data.grid import Grid, spell
from automl_core.data.header import Record, build_grid, filled, find_header
from automl_core.data.options import ReadOptions
from automl_core.data.table import name_key
from automl_core.errors import AutoMLError, unknown

_EXTENT = re.compile(rb'<dimension ref="\w+:([A-Z]+)(\d+)"')


def read_workbook(data: bytes, options: ReadOptions, expected: Collection[str]) -> Grid:
    try:
        if data.startswith(b"PK"):
            _check_size(data)
        book = CalamineWorkbook.from_filelike(BytesIO(data))
        names = book.sheet_names
        if options.sheet is not None:
            names = [name for name in names if name_key(name) == name_key(options.sheet)]
            if not names:
                raise unknown("sheet", options.sheet, book.sheet_names)
        sheet = _choose([book.get_sheet_by_name(name) for name in names], expected)
    except (BadZipFile, CalamineError) as error:
        raise AutoMLError(
            f"The file cannot be read as a workbook ({error}). Save it again as .xlsx or CSV; "
            "if it is a zip archive, unpack it."
        ) from None
    return build_grid(_records(sheet), options.header, expected, "row")


def _check_size(data: bytes) -> None:
    with ZipFile(BytesIO(data)) as archive:
        limits.check_bytes(sum(entry.file_size for entry in archive.infolist()))
        for entry in archive.infolist():
            with archive.open(entry) as part:
                extent = _EXTENT.search(part.read(4096))
            if extent:  # a sheet is loaded as a full rectangle, however few cells are filled
                width = sum((letter - 64) * 26**i for i, letter in enumerate(extent[1][::-1]))
                limits.check_shape(cells=width * int(extent[2]))


def _choose(sheets: list[CalamineSheet], expected: Collection[str]) -> CalamineSheet:
    heads = [(sheet, list(filled(_records(sheet, 30)))) for sheet in sheets]
    used = [sheet for sheet, head in heads if head] or sheets[:1]
    fitting = [sheet for sheet, head in heads if head and find_header(head, expected)[1]] or used
    if len(fitting) > 1:
        listed = ", ".join(repr(sheet.name) for sheet in fitting)
        raise AutoMLError(f"The workbook has several sheets: {listed}. Choose one with --sheet.")
    return fitting[0]


def _records(sheet: CalamineSheet, most: int | None = None) -> list[Record]:
    top = sheet.start[0] + 1 if sheet.start else 1
    rows = sheet.to_python(nrows=most)
    return [(number, [spell(cell) for cell in row]) for number, row in enumerate(rows, top)]
