"""The folder of uploaded tables.

runs/KEY/NAME         a run's table, kept so that the run can resume or be repeated
drafts/KEY/NAME       a table whose target is still being chosen
rows/KEY/NAME         new rows, while a page shows what the model made of them
scratch/KEY/NAME      new rows, for the length of one request

Beside a KEY stand its marks:

KEY.choices           the fields of a draft's form
KEY.stopped           the problems that stopped its search; none if the run was cancelled
KEY.loose             its run is being stored or deleted, so there may be none

The folder also holds the server's lock, and the token that it made.
"""

import filecmp
import json
import re
import shutil
import time
import uuid
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO, Literal, TypeAlias

from sqlalchemy import Connection

from automl_core.core.problems import Problem
from automl_core.io.writing import write_files
from automl_core.store.database import Database
from automl_core.store.runs import Run, delete_run, find_run, is_data_used

Mark: TypeAlias = Literal["choices", "stopped", "loose"]
Pairs: TypeAlias = list[tuple[str, str]]  # a form's fields with their values

MOST_KEPT = 40  # drafts, and as many files of new rows
DRAFT_HOURS = 24
ROWS_HOURS = 1
_KEY = re.compile(r"[0-9a-f]{48}")


@dataclass(frozen=True)
class Upload:
    name: str  # as the client gave it
    content: BinaryIO


@dataclass(frozen=True)
class Expiring:
    """Tables that stay until they lie unused for some hours, or newer ones displace them."""

    folder: Path
    hours: float

    def add(self, upload: Upload) -> Path:
        with saved(self.folder, upload) as table:
            self.expire()
            return table

    def replace(self, table: Path, upload: Upload) -> Path:
        """Puts the upload in the table's place, so that its address and its choices stay."""
        with saved(self.folder, upload) as new:
            moved = new.replace(table.with_name(new.name))
        _remove(new.parent)
        if not (table.exists() and table.samefile(moved)):  # a name's case may not count
            table.unlink(missing_ok=True)
        return moved

    def remove_copies(self, original: Path) -> None:
        for table in list(self.folder.glob("*/*")):
            with suppress(FileNotFoundError):  # it has just expired
                if filecmp.cmp(table, original, shallow=False):
                    _remove(table.parent)

    def find(self, key: str) -> Path | None:
        self.expire()
        table = next(self.folder.glob(f"{key}/*"), None) if _KEY.fullmatch(key) else None
        if table:
            table.touch()
        return table

    def expire(self) -> None:
        used = {}
        for table in self.folder.glob("*/*"):
            with suppress(FileNotFoundError):  # another request was first
                used[table] = table.stat().st_mtime
        for place, table in enumerate(sorted(used, key=lambda t: (used[t], t), reverse=True)):
            if place >= MOST_KEPT or used[table] < time.time() - 3600 * self.hours:
                _remove(table.parent)


class Uploads:
    def __init__(self, folder: Path) -> None:
        self._folder = folder.resolve()  # as a run's `data_path` is
        self.drafts = Expiring(self._folder / "drafts", DRAFT_HOURS)
        self.rows = Expiring(self._folder / "rows", ROWS_HOURS)

    def for_run(self, upload: Upload) -> AbstractContextManager[Path]:
        return saved(self._folder / "runs", upload)

    @contextmanager
    def for_request(self, upload: Upload) -> Iterator[Path]:
        with saved(self._folder / "scratch", upload) as table:
            yield table
            _remove(table.parent)

    def table_of(self, run: Run) -> Path | None:
        """The run's table, if it was uploaded here and is still there."""
        table = Path(run.setup.data_path or "")
        return table if table.parent.parent == self._folder / "runs" and table.is_file() else None

    def clear_leftovers(self, connection: Connection) -> None:
        """Removes what a killed server left. An unmarked table may be of another database."""
        for name in ("rows", "scratch"):
            shutil.rmtree(self._folder / name, ignore_errors=True)
        for loose in list(self._folder.glob("*/*.loose")):
            folder = loose.with_suffix("")
            if any(is_data_used(connection, str(table)) for table in folder.glob("*")):
                loose.unlink()
            else:
                _remove(folder)

    def expire(self) -> None:
        self.drafts.expire()
        self.rows.expire()


def delete_with_upload(database: Database, name: int | str) -> tuple[Run, bool]:
    """Deletes a run, and says whether an upload went with it. A user's file never does.

    So does every draft and every file of new rows that has the same bytes.
    """
    with database.writing() as connection:
        run = find_run(connection, name)
        delete_run(connection, run.id)
        table = Path(run.setup.data_path or "")
        uploaded = table.parent.parent.name == "runs" and _KEY.fullmatch(table.parent.name)
        if not (uploaded and table.is_file()) or is_data_used(connection, str(table)):
            return run, False
        _mark(table, "loose").touch()
    uploads = Uploads(table.parents[2])
    uploads.drafts.remove_copies(table)
    uploads.rows.remove_copies(table)
    _remove(table.parent)
    return run, True


def _mark(table: Path, kind: Mark) -> Path:
    return table.parent.with_suffix(f".{kind}")


def save_choices(table: Path, choices: Pairs) -> None:
    _write_mark(table, "choices", choices)


def load_choices(table: Path) -> Pairs:
    return [(name, value) for name, value in _read_mark(table, "choices") or ()]


def save_stop(table: Path, problems: Sequence[Problem]) -> None:
    _write_mark(table, "stopped", [problem.dump() for problem in problems])


def load_stop(table: Path) -> list[Problem] | None:
    """None if nothing has stopped this table's search."""
    stored = _read_mark(table, "stopped")
    return None if stored is None else [Problem.load(problem) for problem in stored]


def clear_stop(table: Path) -> None:
    _mark(table, "stopped").unlink(missing_ok=True)


def _read_mark(table: Path, kind: Mark) -> list[Any] | None:
    try:
        return list(json.loads(_mark(table, kind).read_bytes()))
    except FileNotFoundError:
        return None


def _write_mark(table: Path, kind: Mark, content: Sequence[object]) -> None:
    if table.is_file():  # or its run was deleted meanwhile
        write_files({_mark(table, kind): json.dumps(content).encode()})


@contextmanager
def saved(parent: Path, upload: Upload) -> Iterator[Path]:
    """The upload as a file in a new folder of `parent`. It stays unless the block raises."""
    table = parent / f"{time.time_ns():016x}{uuid.uuid4().hex}" / _harmless(upload.name)
    parent.mkdir(parents=True, exist_ok=True)
    try:
        _mark(table, "loose").touch()
        table.parent.mkdir()
        with table.open("wb") as file:
            shutil.copyfileobj(upload.content, file)
        yield table
    except BaseException:
        _remove(table.parent)
        raise
    _mark(table, "loose").unlink(missing_ok=True)


def _harmless(name: str) -> str:
    """The client's name is only a label, so it is cut down to what any file system takes."""
    name = re.sub(r"[^\w .()-]", "_", re.split(r"[/\\]", name)[-1])[-60:].strip(" .")
    name = re.sub(r"(?i)^(?=(con|prn|aux|nul|com\d|lpt\d) *(\.|$))", "_", name)  # Windows' devices
    return name or "table"


def _remove(folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    if not folder.exists():  # Windows removes no open file, and a later attempt needs the marks
        for each in list(folder.parent.glob(f"{folder.name}.*")):
            each.unlink(missing_ok=True)
