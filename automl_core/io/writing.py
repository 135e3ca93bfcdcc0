"""Writing output files, so that neither a failure nor a mistyped name loses an earlier file."""

import errno
import hashlib
import os
import shutil
import uuid
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from automl_core.core.problems import AutoMLError, remedy

# How a SQLite database, its write-ahead log and its journal begin.
_DATABASE = (b"SQLite format 3\0", b"\x37\x7f\x06\x82", b"\x37\x7f\x06\x83", b"\xd9\xd5\x05\xf9")


def check_output(path: Path, inputs: Collection[str | None] = ()) -> None:
    """Refuses to write over a database or an input. An earlier output may be replaced.

    Parameters
    ----------
    path : Path
        Where the output would go.
    inputs : collection of str
        The paths of files that were read, and their SHA-256 digests, which find one that has moved.
    """
    if not path.is_file():
        return
    with path.open("rb") as file:
        is_database = file.read(16).startswith(_DATABASE)
        file.seek(0)
        is_input = hashlib.file_digest(file, "sha256").hexdigest() in inputs
    paths = (Path(name) for name in inputs if name)
    if is_database or is_input or any(each.is_file() and path.samefile(each) for each in paths):
        what = "a database" if is_database else "an input of this command or of a run"
        raise AutoMLError(
            f"Writing {path} would destroy {what}.",
            remedy("To name another file", output=None),
            code="destructive_output",
        )


def write_files(contents: Mapping[Path, bytes], inputs: Collection[str | None] = ()) -> None:
    """Writes all of the files or none, and none that `check_output` refuses.

    Each is written beside its place, and none is moved there until all are on the disk.
    """
    for path in contents:
        check_output(path, inputs)
    drafts: dict[Path, Path] = {}
    try:
        for path, content in contents.items():
            with _naming(path):
                if path.exists() and not path.is_file():  # a device or a pipe cannot be replaced
                    path.write_bytes(content)
                else:
                    drafts[path] = path.resolve().with_name(f".automl-{uuid.uuid4().hex[:12]}.tmp")
                    _write_draft(drafts[path], content, path)
        for path, draft in drafts.items():
            with _naming(path):
                draft.replace(path.resolve())  # a link keeps pointing at the file
    finally:
        for draft in drafts.values():
            with suppress(OSError):
                draft.unlink()


def _write_draft(draft: Path, content: bytes, path: Path) -> None:
    with draft.open("xb") as file:
        if path.exists():
            if not os.access(path, os.W_OK):
                raise PermissionError(errno.EACCES, os.strerror(errno.EACCES))
            shutil.copymode(path, draft)
        file.write(content)
        file.flush()
        os.fsync(file.fileno())


@contextmanager
def _naming(path: Path) -> Iterator[None]:
    """The system's error names the draft, or no file at all."""
    try:
        yield
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
