"""Excel workbooks in the xlsx format."""

import zlib
from collections.abc import Collection, Iterator, Sequence
from io import BytesIO
from xml.parsers.expat import ExpatError
from zipfile import BadZipFile, ZipFile

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from automl_core.core.options import ReadOptions
from automl_core.core.problems import AutoMLError, Problem, remedy, unknown
from automl_core.core.table import name_key
from automl_core.io import limits
from automl_core.io.formats.header import Record, filled, find_header
from automl_core.io.formats.records import build_grid
from automl_core.io.formats.xlsx import SheetSize, cell_name, measure_sheets, parts_of
from automl_core.io.grid import Grid, spell

_DAMAGE = (BadZipFile, CalamineError, zlib.error, RuntimeError, ExpatError)

# A workbook may grow tenfold as it is loaded, and a small one up to these sizes.
_GROWTH = 10
_SMALL_CELLS = 1_000_000
_SMALL_TEXT = 20_000_000


def read_xlsx(data: bytes, options: ReadOptions, expected: Collection[str]) -> Grid:
    try:
        book, archive, unpacked = _open(data)
        chosen = options.sheet
        names = _visible(book) if chosen is None else named_sheets(chosen, book.sheet_names)
        sizes = measure_sheets(archive, names)
        _check_text(unpacked, sum(size.text_bytes for size in sizes.values()))
        _check_extent(sizes)
        sheets = [book.get_sheet_by_name(name) for name in names]
    except AutoMLError:
        raise
    except (*_DAMAGE, LookupError, ValueError) as error:
        raise AutoMLError(
            f"The file cannot be read as a workbook ({error}). Save it again as .xlsx or CSV."
        ) from None
    sheet = _choose(sheets, options, expected, unpacked)
    grid = build_grid(_records(sheet, unpacked), options, expected, "row")
    size = sizes.get(sheet.name)
    if not (size and size.void):
        return grid
    message = (
        "Cells that hold an error such as #DIV/0!, or a formula with no saved value, are read as "
        f"missing. The sheet has {size.void:,}, the first at {size.first_void}."
    )
    return grid.noting(Problem.settled("error_cells", message))


def visible_sheets(data: bytes) -> list[str]:
    """The names of the sheets, or none if the workbook cannot be opened: reading it says why."""
    try:
        return _visible(_open(data)[0])
    except (*_DAMAGE, AutoMLError):
        return []


def named_sheets(chosen: str, names: Sequence[str]) -> list[str]:
    """The names that match the chosen one: at least one."""
    if matches := [name for name in names if name_key(name) == name_key(chosen)]:
        return matches
    raise unknown("sheet", chosen, names)


def several_sheets(cause: str, names: Sequence[str]) -> AutoMLError:
    """The error that asks for one of a file's tables."""
    message = f"{cause}: {', '.join(map(repr, names))}."
    return AutoMLError(message, remedy("To choose one", sheet=None), code="several_sheets")


def _open(data: bytes) -> tuple[CalamineWorkbook, ZipFile, int]:
    """The workbook with no sheet loaded, its archive, and the bytes that this unpacks to."""
    archive = ZipFile(BytesIO(data))
    parts = parts_of(archive)
    # calamine would open the other kinds too, and their size cannot be measured first.
    for part, kind in (("content.xml", "an .ods"), ("xl/workbook.bin", "an .xlsb")):
        if part in parts:
            raise AutoMLError(f"The file is {kind} workbook. Save its table as .xlsx or CSV.")
    if "xl/workbook.xml" not in parts:
        raise AutoMLError("The file is a zip archive, and no workbook. Unpack it.")
    unpacked = sum(entry.file_size for entry in archive.infolist())
    limits.check_bytes(unpacked)
    return CalamineWorkbook.from_filelike(BytesIO(data)), archive, unpacked


def _visible(book: CalamineWorkbook) -> list[str]:
    visible = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
    return visible or book.sheet_names


def _check_extent(sizes: dict[str, SheetSize]) -> None:
    cells = sum(size.cells for size in sizes.values())
    if cells > max(_SMALL_CELLS, _GROWTH * sum(size.filled for size in sizes.values())):
        name = max(sizes, key=lambda name: sizes[name].cells - sizes[name].filled)
        size = sizes[name]
        raise AutoMLError(
            f"Sheet {name!r} reaches to {cell_name(max(size.rows), max(size.columns))}, but only "
            f"{size.filled:,} cells are filled. Delete the values that lie far from the table, or "
            f"save the table as CSV.",
            remedy("For another sheet", sheet=None),
        )
    limits.check_shape(cells=cells)


def _check_text(unpacked: int, size: int) -> None:
    limits.check_bytes(size)
    if size > max(_SMALL_TEXT, _GROWTH * unpacked):
        raise AutoMLError(
            f"The workbook repeats long text in so many cells that it would take over {size:,} "
            "bytes. Shorten or delete that text, or save the table as CSV."
        )


def _choose(
    sheets: Sequence[CalamineSheet], options: ReadOptions, expected: Collection[str], unpacked: int
) -> CalamineSheet:
    if len(sheets) == 1:
        return sheets[0]
    used, fitting = [], []
    for sheet in sheets:
        records = filled(_records(sheet, unpacked, options.first_line + 30))
        if head := [record for record in records if record[0] >= options.first_line]:
            used.append(sheet)
            fitting += [sheet] * find_header(head, options, expected)[1]
    fitting = fitting or [sheet for sheet in used if sheet.width > 1] or used or [*sheets[:1]]
    if len(fitting) != 1:
        raise several_sheets("The workbook has several sheets", [sheet.name for sheet in fitting])
    return fitting[0]


def _records(sheet: CalamineSheet, unpacked: int, most: int | None = None) -> Iterator[Record]:
    top, left = sheet.start or (0, 0)
    rows, copied = sheet.to_python(nrows=most), 0
    # A cell merged down a column stands for each row it spans. Only the first holds its value.
    for (first, column), (last, last_column) in sheet.merged_cell_ranges or ():
        spanned = rows[first - top : last - top + 1] if first >= top else []
        if column == last_column and spanned and 0 <= (j := column - left) < len(spanned[0]):
            copied += len(spanned) * (1 + len(spell(spanned[0][j])))
            _check_text(unpacked, copied)
            for row in spanned:
                row[j] = spanned[0][j]
    return ((number, list(map(spell, row))) for number, row in enumerate(rows, top + 1))
