"""The table of formats, and reading a file by it. The content decides, never the file's name.

To add a format, write a function that checks `limits` before it spends memory and returns a `Grid`,
and give it a line in `BINARY` or `TEXT`.
"""

import hashlib
import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from automl_core.core.options import ReadOptions
from automl_core.core.problems import AutoMLError
from automl_core.core.table import name_key
from automl_core.io import limits
from automl_core.io.formats import arff, delimited, parquet, statistical, svmlight, workbook
from automl_core.io.formats.content import NOT_TEXT, decode, read_bytes, unpack
from automl_core.io.formats.records import transpose
from automl_core.io.grid import Grid


class Format(NamedTuple):
    """A kind of file. With no reader it is refused, by its name."""

    name: str
    start: Any  # a regular expression for how the content begins
    # It is given the content, the options, and the names that may help it to find the header.
    read: Callable[[Any, ReadOptions, Collection[str]], Grid] | None = None
    sheets: Callable[[bytes], Collection[str]] = lambda content: ()  # the tables to choose from


BINARY = (
    Format("an xlsx workbook", rb"PK\x03\x04", workbook.read_xlsx, workbook.visible_sheets),
    Format("Parquet", rb"PAR1\x15", parquet.read_parquet),
    Format("SPSS", rb"\$FL[23]", statistical.read_sav),
    Format("SPSS portable", rb"(?s).{200,480}SPSSPORT", statistical.read_por),
    Format("Stata", rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01", statistical.read_dta),
    Format("SAS", rb"\x00{12}\xc2\xea\x81\x60", statistical.read_sas7bdat),
    Format("SAS transport", rb"HEADER RECORD\*{7}LIB", statistical.read_xpt, statistical.members),
    # The memory that an .xls file needs cannot be known before it is loaded.
    Format("an .xls workbook, or an Office file with a password", rb"\xd0\xcf\x11\xe0"),
    Format("R's own data (.rds or .RData)", rb"RD[XA]\d\n|X\n\x00{3}[\x02\x03]"),
    Format("a PDF", rb"%PDF-\d"),
    Format("a picture", rb"(?s)\x89PNG|\xff\xd8\xff|GIF8[79]a|II\*\x00|\x00.{3}ftyp"),
)
TEXT = (
    Format("JSON", r'\s*+\[?\s*+\{\s*+"'),
    Format("HTML or XML", r"(?i)\s*+<(\?xml|!doctype|html|table)\b"),
    Format("ARFF", r"(?i)(?:\s*+%.*+)*+\s*+@relation\b", arff.read_arff),
    Format("svmlight", svmlight.START, svmlight.read_svmlight),
    Format("a GEO series matrix", delimited.GEO_START, delimited.read_geo),
    Format("delimited text", "", delimited.read_delimited),
)


def load_grid(source: Path, options: ReadOptions, names: Collection[str]) -> tuple[Grid, str]:
    """The file's grid and the SHA-256 of its bytes. `names` help to find the header."""
    data = read_bytes(source)
    digest, data = hashlib.sha256(data).hexdigest(), unpack(data)
    expected = {name_key(name) for name in names}
    if binary := _format_of(data, BINARY):
        return _read(binary, data, options, expected), digest

    text, remarks = decode(data, options.encoding)
    del data
    ends = text.count("\n")
    limits.check_shape(rows=ends - 1)
    if above := min(options.first_line - 1, ends + 1):  # notes may hold anything, so blank them
        text = "\n" * above + "".join(text.split("\n", above)[above:])
    if re.match(r".*[\x00-\x08]", text[:1000]):
        raise AutoMLError([NOT_TEXT])
    found = None if options.separator else _format_of(text, TEXT)
    grid = _read(found or TEXT[-1], text, options, expected)
    return replace(grid, problems=(*remarks, *grid.problems)), digest


def sheet_names(source: Path) -> list[str]:
    """The tables that there are to choose from. Most formats have none."""
    data = read_bytes(source)
    found = _format_of(data, BINARY)
    return [*found.sheets(data)] if found else []


def _format_of(content: str | bytes, formats: Sequence[Format]) -> Format | None:
    return next((each for each in formats if re.match(each.start, content)), None)


def _read(found: Format, content: Any, options: ReadOptions, expected: Collection[str]) -> Grid:
    if not found.read:
        raise AutoMLError(
            f"The file is {found.name}, which cannot be read. Save its table as CSV or .xlsx."
        )
    return transpose(found.read(content, options, expected), options, expected)
