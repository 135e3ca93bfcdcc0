"""Writing output files, so that a failure leaves the earlier ones as they were."""

import errno
import os
import shutil
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path


def write_files(contents: Mapping[Path, bytes]) -> None:
    """Each is written beside its place, and none is moved there until all are on the disk."""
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
