"""A file's bytes, unpacked and within the limits, and their text."""

from __future__ import annotations

import gzip
import math
import sys
import zlib
from io import BytesIO
from pathlib import Path
from typing import Any, BinaryIO

import charset_normalizer

from automl_core.core.problems import AutoMLError, Problem, remedy
from automl_core.io import limits

NOT_TEXT = Problem.stop(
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


def read_bytes(source: Path) -> bytes:
    """The bytes of a file or, for `-`, of standard input."""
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
    """All the bytes, in chunks, as a pipe has no size to check beforehand."""
    kept = BytesIO()
    while kept.write(stream.read(2**20)):
        limits.check_bytes(kept.tell())
    return kept.getvalue()


def unpack(data: bytes) -> bytes:
    """What a gzip file holds. Other bytes are returned as they are."""
    if not data.startswith(b"\x1f\x8b"):
        return data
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


def decode(data: bytes, encoding: str | None) -> tuple[str, tuple[Problem, ...]]:
    """The text with plain line ends, and a remark if its encoding is only a guess."""
    remarks: tuple[Problem, ...] = ()
    if encoding is not None:
        try:
            text = data.decode(encoding)
        except (LookupError, UnicodeError) as error:
            raise AutoMLError(
                f"The file cannot be read as {encoding!r} ({error}).", option="encoding"
            ) from None
    elif (match := charset_normalizer.from_bytes(data, **_BY_VALIDITY).best()) is None:
        raise AutoMLError([NOT_TEXT])
    else:
        text = str(match)
        if match.encoding == "cp1252":
            other = remedy("If letters come out wrong", encoding=None)
            remarks = (Problem.remark("The file is read as Windows-1252.", other),)
    # Files joined end to end hold several byte-order marks, and DOS ends a file with Ctrl-Z.
    text = text.replace("\ufeff", "").removesuffix("\x1a")
    return text.replace("\r\n", "\n").replace("\r", "\n"), remarks
