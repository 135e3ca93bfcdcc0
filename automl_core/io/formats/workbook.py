"""Excel workbooks in the xlsx format.

calamine loads the whole rectangle around the filled cells, and copies a shared string into every
cell that uses it. Either can make a small file vast, and a failed allocation ends the process. So
each sheet is first measured from its XML, in little memory.
"""

import posixpath
import zlib
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from io import BytesIO
from xml.parsers import expat
from zipfile import BadZipFile, ZipFile

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from automl_core.core.options import ReadOptions
from automl_core.core.problems import AutoMLError, Problem, remedy, unknown
from automl_core.core.table import name_key
from automl_core.io import limits
from automl_core.io.formats.records import NumberedCells, build_grid, filled, find_header
from automl_core.io.grid import Grid, spell

_DAMAGE = (BadZipFile, CalamineError, zlib.error, RuntimeError, expat.ExpatError)

# A workbook may grow tenfold as it is loaded, and a small one up to these sizes.
_GROWTH = 10
_SMALL_CELLS = 1_000_000
_SMALL_TEXT = 20_000_000

_LINKS = "xl/_rels/workbook.xml.rels"


@dataclass
class _Size:
    filled: int = 0
    text_bytes: int = 0  # with each shared string spelled out
    rows: set[int] = field(default_factory=set)  # those with a filled cell, from 1
    columns: set[int] = field(default_factory=set)
    void: int = 0  # errors and formulas with no saved value, which calamine leaves empty
    first_void: str = ""

    @property
    def cells(self) -> int:
        """The size of the rectangle around the filled cells."""
        height, width = (max(at) - min(at) + 1 if at else 0 for at in (self.rows, self.columns))
        return height * width


def read_xlsx(data: bytes, options: ReadOptions, expected: Collection[str]) -> Grid:
    try:
        book, archive, unpacked = _open(data)
        chosen = options.sheet
        names = _visible(book) if chosen is None else named_sheets(chosen, book.sheet_names)
        sizes = _measure_sheets(archive, names)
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
    parts = _parts_of(archive)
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


def _check_extent(sizes: dict[str, _Size]) -> None:
    cells = sum(size.cells for size in sizes.values())
    if cells > max(_SMALL_CELLS, _GROWTH * sum(size.filled for size in sizes.values())):
        name = max(sizes, key=lambda name: sizes[name].cells - sizes[name].filled)
        size = sizes[name]
        raise AutoMLError(
            f"Sheet {name!r} reaches to {_cell_name(max(size.rows), max(size.columns))}, but only "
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
            if find_header(head, options, expected)[1]:
                fitting.append(sheet)
    fitting = fitting or [sheet for sheet in used if sheet.width > 1] or used or [*sheets[:1]]
    if len(fitting) != 1:
        raise several_sheets("The workbook has several sheets", [sheet.name for sheet in fitting])
    return fitting[0]


def _records(
    sheet: CalamineSheet, unpacked: int, most: int | None = None
) -> Iterator[NumberedCells]:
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


def _parts_of(archive: ZipFile) -> dict[str, str]:
    """The names of the archive's files, by their usual spelling."""
    return {part.replace("\\", "/").lower(): part for part in archive.namelist()}


def _measure_sheets(archive: ZipFile, names: Collection[str]) -> dict[str, _Size]:
    lengths: list[int] = []  # of the shared strings
    if "xl/sharedstrings.xml" in _parts_of(archive):
        for tag, _, text in _tags(archive, "xl/sharedstrings.xml"):
            if tag == "si":
                lengths.append(0)
            if lengths:
                lengths[-1] += len(text.encode())
    links = {a.get("Id"): a.get("Target", "") for _, a, _ in _tags(archive, _LINKS)}
    sizes = {}
    for tag, about, _ in _tags(archive, "xl/workbook.xml"):
        if tag == "sheet" and about["name"] in names:
            link = next((links[value] for key, value in about.items() if key.endswith(":id")), "")
            path = posixpath.normpath(posixpath.join("/xl", link.removeprefix("xl/")))
            sizes[about["name"]] = _measure(archive, path[1:].lower(), lengths)
    return sizes


def _cell_name(row: int, column: int) -> str:
    """As a spreadsheet shows it: row 2, column 28 is AB2."""
    from xlsxwriter.utility import xl_rowcol_to_cell

    return str(xl_rowcol_to_cell(row - 1, column - 1))


def _measure(archive: ZipFile, part: str, lengths: Sequence[int]) -> _Size:
    size, row, column, kind, unsaved = _Size(), 0, 0, "", False
    for tag, about, text in _tags(archive, part):
        if tag in ("row", "c", "") and (unsaved or kind == "e"):  # the cell before has ended
            size.void, size.first_void = size.void + 1, size.first_void or _cell_name(row, column)
            kind, unsaved = "", False
        if tag == "row":
            row, column = int(about.get("r", row + 1)), 0
        elif tag == "c":
            letters = (place := about.get("r", "")).rstrip("0123456789")
            row, column = int(place[len(letters) :] or row), _column(letters) or column + 1
            kind = about.get("t", "")
        elif tag == "f":
            unsaved = kind != "str"
        elif tag == "is" or (tag == "v" and (text.strip() or kind == "str")):
            size.filled, unsaved = size.filled + 1, False
            size.rows.add(row)
            size.columns.add(column)
            size.text_bytes += lengths[int(text)] if kind == "s" else 0
            if size.filled > limits.CELLS:
                break
    return size


def _tags(archive: ZipFile, part: str) -> Iterator[tuple[str, dict[str, str], str]]:
    """Each opening tag with its attributes and the text up to the next, and then an empty tag."""
    found: list[tuple[str, dict[str, str], list[str]]] = []
    parser = expat.ParserCreate()
    parser.buffer_text = True
    parser.StartElementHandler = lambda tag, about: found.append((tag.split(":")[-1], about, []))
    parser.CharacterDataHandler = lambda text: found[-1][2].append(text)
    with archive.open(_parts_of(archive)[part]) as stream:
        while chunk := stream.read(2**16):
            parser.Parse(chunk)
            yield from ((tag, about, "".join(text)) for tag, about, text in found[:-1])
            del found[:-1]
    yield from ((tag, about, "".join(text)) for tag, about, text in [*found, ("", {}, [])])


@cache
def _column(letters: str) -> int:
    return sum((ord(letter) - 64) * int(26**i) for i, letter in enumerate(letters.upper()[:-9:-1]))
