"""The table of formats, and reading a file by it. The content decides, never the file's name.

To add a format, write a function that checks `limits` before it spends memory and returns a `Grid`,
and give it a line in `BINARY` or `TEXT`.
"""

import gzip
import hashlib
import math
import re
import sys
import zlib
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import replace
from io import BytesIO
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import charset_normalizer

from automl_core.core.options import ReadOptions
from automl_core.core.problems import AutoMLError, Problem, remedy
from automl_core.core.table import name_key
from automl_core.io import limits
from automl_core.io.formats import arff, delimited, parquet, statistical, svmlight, workbook
from automl_core.io.formats.extra_rows import without_extra_rows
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
)
_DELIMITED = Format("delimited text", "", delimited.read_delimited)

_NOT_TEXT = Problem.stop(
    "bad_input",
    "The file is not text in UTF-8, UTF-16 or Windows-1252. If it is an archive, unpack it. "
    "Otherwise save it as CSV.",
    remedy("If it is text in another encoding", encoding=None),
)
# The library's test of whether text looks like prose misreads tables: valid UTF-8 such as "≥65"
# came back as Windows-1252. These settings turn it off, so the first valid encoding wins.
_BY_VALIDITY: dict[str, Any] = {
    "cp_isolation": ["utf_8", "utf_16", "cp1252"],
    "steps": 1,
    "chunk_size": 1,
    "threshold": math.inf,
    "preemptive_behaviour": False,
}


def load_grid(source: Path, options: ReadOptions, names: Collection[str]) -> Grid:
    """The cases in a file or, for `-`, in standard input. `names` help to find the header."""
    content: bytes | str
    content = _read_bytes(source)
    digest, remarks = hashlib.sha256(content).hexdigest(), list[Problem]()
    if content.startswith(b"\x1f\x8b"):
        content = _unpacked(content)
    if not (found := _format_of(content, BINARY)):
        content, remarks = _text(content, options)
        found = _format_of(content, () if options.separator else TEXT) or _DELIMITED
    if not found.read:
        message = f"The file is {found.name}, which cannot be read. Save its table as CSV or .xlsx."
        raise AutoMLError(message)
    expected = {name_key(name) for name in names}
    grid = transpose(found.read(content, options, expected), options, expected)
    del content
    grid = replace(grid, digest=digest, problems=(*remarks, *grid.problems))
    return without_extra_rows(grid, options)


def sheet_names(source: Path) -> list[str]:
    """The tables that there are to choose from. Most formats have none."""
    data = _read_bytes(source)
    found = _format_of(data, BINARY)
    return [*found.sheets(data)] if found else []


def _format_of(content: str | bytes, formats: Sequence[Format]) -> Format | None:
    return next((each for each in formats if re.match(each.start, content)), None)


def _read_bytes(source: Path) -> bytes:
    try:
        if source == Path("-"):
            return b"".join(_chunks(sys.stdin.buffer))
        limits.check_bytes(source.stat().st_size)
        with source.open("rb") as file:
            return b"".join(_chunks(file))
    except OSError as error:
        message = f"Cannot read '{source}': {error.strerror}. Give the path of a data file."
        raise AutoMLError(message) from None


def _unpacked(data: bytes) -> bytes:
    """What a gzip file holds, measured before it is kept."""
    try:
        lines = sum(chunk.count(b"\n") for chunk in _chunks(gzip.GzipFile(fileobj=BytesIO(data))))
        limits.check_shape(rows=lines - 1)
        return gzip.decompress(data)
    except (OSError, EOFError, zlib.error) as error:
        raise AutoMLError(f"The gzip file is damaged ({error}). Fetch or pack it again.") from None


def _chunks(stream: BinaryIO | gzip.GzipFile) -> Iterator[bytes]:
    """Up to the limit, as a stream has no size to check beforehand."""
    size = 0
    while chunk := stream.read(2**20):
        limits.check_bytes(size := size + len(chunk))
        yield chunk


def _text(data: bytes, options: ReadOptions) -> tuple[str, list[Problem]]:
    """The text with plain line ends, and a remark if its encoding is only a guess."""
    remarks = []
    if options.encoding is not None:
        try:
            text = data.decode(options.encoding)
        except (LookupError, UnicodeError) as error:
            message = f"The file cannot be read as {options.encoding!r} ({error})."
            raise AutoMLError(message, option="encoding") from None
    elif (match := charset_normalizer.from_bytes(data, **_BY_VALIDITY).best()) is None:
        raise AutoMLError([_NOT_TEXT])
    else:
        text = str(match)
        if match.encoding == "cp1252":
            other = remedy("If letters come out wrong", encoding=None)
            remarks.append(Problem.remark("The file is read as Windows-1252.", other))
    # Files joined end to end hold several byte-order marks, and DOS ends a file with Ctrl-Z.
    text = text.replace("\ufeff", "").removesuffix("\x1a").replace("\r\n", "\n").replace("\r", "\n")
    ends = text.count("\n")
    limits.check_shape(rows=ends - 1)
    if above := min(options.first_line - 1, ends + 1):  # notes may hold anything, so blank them
        text = "\n" * above + "".join(text.split("\n", above)[above:])
    if re.match(r".*[\x00-\x08]", text[:1000]):
        raise AutoMLError([_NOT_TEXT])
    return text, remarks
