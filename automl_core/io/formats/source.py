"""From a path to a grid. The content decides the format, so a file's name never matters."""

from __future__ import annotations

import gzip
import hashlib
import math
import re
import sys
import zlib
from collections.abc import Collection
from dataclasses import replace
from importlib.util import find_spec
from io import BytesIO
from pathlib import Path
from typing import Any, BinaryIO

import charset_normalizer

from automl_core.core.options import ReadOptions
from automl_core.core.problems import AutoMLError, Problem, missing_extra, remedy
from automl_core.core.table import name_key
from automl_core.io import limits
from automl_core.io.formats.arff import read_arff
from automl_core.io.formats.delimited import read_delimited
from automl_core.io.formats.records import transpose
from automl_core.io.formats.svmlight import read_svmlight
from automl_core.io.formats.workbook import read_workbook, visible_sheets
from automl_core.io.grid import Grid

_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_STATISTICAL = {  # by pyreadstat's names
    "sav": rb"\$FL[23]",
    "dta": rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01",
    "sas7bdat": rb"\x00{12}\xc2\xea\x81\x60",
    "xport": rb"HEADER RECORD\*{7}LIB",
}
_OTHER_FILES = {
    "a PDF": rb"%PDF-\d",
    "a picture": rb"(?s)\x89PNG|\xff\xd8\xff|GIF8[79]a|II\*\x00|MM\x00\*|BM.{4}\x00{4}"
    rb"|RIFF.{4}WEBP|\x00.{3}ftyp(heic|mif1|avif)",
}
_ARFF = re.compile(r"(?:\s*+%.*+)*+\s*+@relation\b", re.IGNORECASE)
_SVMLIGHT = re.compile(
    r"(?:\s*+(?:#.*+|[-+\d.e]++ *+\n))*+\s*+[-+\d.e]++(?:[ \t]++(?:qid|\d++):[-+\d.eE]++)++[ \t]*+"
    r"(?:#|\n|$)"
)
_NOT_TEXT = (
    "The file is not text in UTF-8, UTF-16 or Windows-1252. Unpack it if it is an archive, or save "
    "it as CSV."
)
_ENCODING = remedy("If it is text in another encoding", encoding=None)
_NOT_TABLES = {
    r".*[\x00-\x08]": _NOT_TEXT,
    r'\s*\[?\s*\{\s*"': "The file is JSON. Save it as CSV, with a row for each record.",
    r"(?i)\s*<(\?xml|!doctype|html|table)\b": "The file is HTML or XML. Save its table as CSV.",
}

# The library's test of whether text looks like prose misreads tables: valid UTF-8 such as "≥65"
# came back as Windows-1252. These settings turn it off, so the first valid encoding wins.
_BY_VALIDITY: dict[str, Any] = {
    "cp_isolation": ["utf_8", "utf_16", "cp1252"],
    "steps": 1,
    "chunk_size": 1,
    "threshold": math.inf,
    "preemptive_behaviour": False,
}


def load_grid(source: Path, options: ReadOptions, names: Collection[str]) -> tuple[Grid, str]:
    """The file's grid and the SHA-256 of its bytes. `names` help to find the header."""
    data = _read_bytes(source)
    digest = hashlib.sha256(data).hexdigest()
    if data.startswith(b"\x1f\x8b"):
        data = _gunzip(data)
    expected = {name_key(name) for name in names}
    if data.startswith(_WORKBOOKS):
        return read_workbook(data, options, expected), digest
    if data.startswith(b"PAR1\x15"):
        if not find_spec("pyarrow"):
            raise missing_extra("Reading Parquet", "parquet")
        from automl_core.io.formats.parquet import read_parquet

        return transpose(read_parquet(data), options, expected), digest
    if kind := next((kind for kind, start in _STATISTICAL.items() if re.match(start, data)), None):
        if not find_spec("pyreadstat"):
            raise missing_extra("Reading SPSS, Stata and SAS files", "stats")
        from automl_core.io.formats.statistical import read_statistical

        return transpose(read_statistical(data, kind, options.encoding), options, expected), digest

    for what, start in _OTHER_FILES.items():
        if re.match(start, data):
            raise AutoMLError(
                f"The file is {what}, not a table of data. Save the spreadsheet that it shows as "
                "CSV or .xlsx."
            )

    text, notes = _decode(data, options.encoding)
    del data
    # Files joined end to end hold several byte-order marks, and DOS ends a file with Ctrl-Z.
    text = text.replace("\ufeff", "").removesuffix("\x1a")
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    grid = _read_text(text, options, expected)
    return replace(grid, problems=(*notes, *grid.problems)), digest


def sheet_names(source: Path) -> list[str]:
    """The sheets that there are to choose from. Other formats have none."""
    data = _read_bytes(source)
    return visible_sheets(data) if data.startswith(_WORKBOOKS) else []


def _read_text(text: str, options: ReadOptions, expected: Collection[str]) -> Grid:
    ends = text.count("\n")
    limits.check_shape(rows=ends - 1)
    if above := min(options.first_line - 1, ends + 1):  # notes may hold anything, so blank them
        text = "\n" * above + "".join(text.split("\n", above)[above:])
    for start, message in _NOT_TABLES.items():
        if re.match(start, text[:1000]):
            raise AutoMLError(message, *[_ENCODING] * (message is _NOT_TEXT))
    if _ARFF.match(text):
        return transpose(read_arff(text), options, expected)
    if options.separator is None and _SVMLIGHT.match(text):
        return transpose(read_svmlight(text), options, expected)
    return read_delimited(text, options, expected)


def _read_bytes(source: Path) -> bytes:
    try:
        if source == Path("-"):
            return _read_within_limit(sys.stdin.buffer)
        limits.check_bytes(source.stat().st_size)
        with source.open("rb") as file:
            return _read_within_limit(file)
    except OSError as error:
        raise AutoMLError(
            f"Cannot read '{source}': {error.strerror}. Give the path of a data file."
        ) from None


def _read_within_limit(stream: BinaryIO) -> bytes:
    """A pipe has no size to check beforehand, and one large read would reserve the whole limit."""
    kept = BytesIO()
    while kept.write(stream.read(2**20)):
        limits.check_bytes(kept.tell())
    return kept.getvalue()


def _gunzip(data: bytes) -> bytes:
    try:
        with gzip.open(BytesIO(data)) as stream:
            lines = 0
            while chunk := stream.read(2**22):  # measure first, keeping nothing
                lines += chunk.count(b"\n")
                limits.check_bytes(stream.tell())
                limits.check_shape(rows=lines - 1)
        return gzip.decompress(data)
    except (OSError, EOFError, zlib.error) as error:
        raise AutoMLError(f"The gzip file is damaged ({error}). Fetch or pack it again.") from None


def _decode(data: bytes, encoding: str | None) -> tuple[str, tuple[Problem, ...]]:
    """The text, and a note if its encoding is only a guess."""
    if encoding is not None:
        try:
            return data.decode(encoding), ()
        except (LookupError, UnicodeError) as error:
            raise AutoMLError(
                f"The file cannot be read as {encoding!r} ({error}).", option="encoding"
            ) from None
    match = charset_normalizer.from_bytes(data, **_BY_VALIDITY).best()
    if match is None:
        raise AutoMLError(_NOT_TEXT, _ENCODING)
    note = Problem.remark(
        "The file is read as Windows-1252.", remedy("If letters come out wrong", encoding=None)
    )
    return str(match), (note,) if match.encoding == "cp1252" else ()
