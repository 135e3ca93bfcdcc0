"""From a path to a grid. The content decides the format, so a file's name never matters."""

from __future__ import annotations

import gzip
import hashlib
import re
import sys
import zlib
from collections.abc import Collection
from importlib.util import find_spec
from io import BytesIO
from pathlib import Path

import charset_normalizer

from automl_core.data import limits
from automl_core.data.arff import read_arff
from automl_core.data.delimited import read_delimited
from automl_core.data.grid import Grid
from automl_core.data.options import ReadOptions
from automl_core.data.table import name_key
from automl_core.data.workbook import read_workbook
from automl_core.errors import AutoMLError, missing_extra

_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_ARFF = re.compile(r"(?:\s*+%.*+)*+\s*+@relation\b", re.IGNORECASE)
_SVMLIGHT = re.compile(
    r"(?:\s*+(?:#.*+|[-+\d.e]++ *+\n))*+\s*+[-+\d.e]++(?:[ \t]++(?:qid|\d++):[-+\d.eE]++)++[ \t]*+"
    r"(?:#|\n|$)"
)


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
        from automl_core.data.parquet import read_parquet

        return read_parquet(data), digest

    text = _decode(data, options.encoding).replace("\r\n", "\n").replace("\r", "\n")
    del data
    limits.check_shape(rows=text.count("\n") - 1)
    if _ARFF.match(text):
        return read_arff(text), digest
    if options.separator is None and _SVMLIGHT.match(text):
        from automl_core.data.svmlight import read_svmlight  # scikit-learn is slow to import

        return read_svmlight(text), digest
    return read_delimited(text, options, expected), digest


def _read_bytes(source: Path) -> bytes:
    try:
        if source == Path("-"):
            data = sys.stdin.buffer.read(limits.BYTES + 1)
        else:
            limits.check_bytes(source.stat().st_size)
            with source.open("rb") as file:
                data = file.read(limits.BYTES + 1)  # a pipe has no size to check beforehand
    except OSError as error:
        raise AutoMLError(
            f"Cannot read {str(source)!r}: {error.strerror}. Give the path of a data file."
        ) from None
    limits.check_bytes(len(data))
    return data


def _gunzip(data: bytes) -> bytes:
    try:
        with gzip.open(BytesIO(data)) as stream:
            while stream.read(2**22):  # measure first, keeping nothing
                limits.check_bytes(stream.tell())
        return gzip.decompress(data)
    except (OSError, EOFError, zlib.error) as error:
        raise AutoMLError(f"The gzip file is damaged ({error}). Fetch or pack it again.") from None


def _decode(data: bytes, encoding: str | None) -> str:
    if encoding is None:
        match = charset_normalizer.from_bytes(
            data, cp_isolation=["utf_8", "utf_16", "cp1252"]
        ).best()
        if match is None:
            raise AutoMLError(
                "The file is not text in UTF-8, UTF-16 or Windows-1252. Name its encoding with "
                "--encoding, or save it as CSV in UTF-8."
            )
        return str(match).removeprefix("\ufeff")
    try:
        return data.decode(encoding).removeprefix("\ufeff")
    except (LookupError, UnicodeError) as error:
        raise AutoMLError(
            f"The file cannot be read as {encoding!r} ({error}). Pass another --encoding."
        ) from None
