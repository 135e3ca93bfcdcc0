"""A file's bytes, unpacked and within the limits, and their text."""

import gzip
import math
import sys
import zlib
from collections.abc import Iterator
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
            return b"".join(_chunks(sys.stdin.buffer))
        limits.check_bytes(source.stat().st_size)
        with source.open("rb") as file:
            return b"".join(_chunks(file))
    except OSError as error:
        message = f"Cannot read '{source}': {error.strerror}. Give the path of a data file."
        raise AutoMLError(message) from None


def unpack(data: bytes) -> bytes:
    """What a gzip file holds, measured before it is kept. Other bytes are returned as they are."""
    if not data.startswith(b"\x1f\x8b"):
        return data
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


def decode(data: bytes, encoding: str | None) -> tuple[str, tuple[Problem, ...]]:
    """The text with plain line ends, and a remark if its encoding is only a guess."""
    remarks: tuple[Problem, ...] = ()
    if encoding is not None:
        try:
            text = data.decode(encoding)
        except (LookupError, UnicodeError) as error:
            message = f"The file cannot be read as {encoding!r} ({error})."
            raise AutoMLError(message, option="encoding") from None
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
