"""The folder of uploaded tables.

runs/KEY/NAME         a run's table, kept so that the run can resume
runs/KEY.cancelled    says that it must not resume
drafts/KEY/NAME       a table whose target is still being chosen
"""

import re
import shutil
import time
import uuid
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from automl_core.store.runs import Run

DRAFTS = 40  # older ones are removed


@dataclass(frozen=True)
class Upload:
    name: str  # as the client gave it
    content: BinaryIO


@dataclass(frozen=True)
class Uploads:
    folder: Path  # absolute, as a run's `data_path` is

    def for_run(self, upload: Upload) -> AbstractContextManager[Path]:
        """The saved table, which stays unless the block raises."""
        return saved(self.folder / "runs", upload)

    def draft(self, upload: Upload) -> AbstractContextManager[Path]:
        """The same, for a table that stays only until newer ones displace it."""
        for old in sorted(self.folder.glob("drafts/*"), reverse=True)[DRAFTS - 1 :]:
            shutil.rmtree(old, ignore_errors=True)
        return saved(self.folder / "drafts", upload)

    def find_draft(self, key: str) -> Path | None:
        if not re.fullmatch(r"[0-9a-f]{48}", key):
            return None
        return next(self.folder.glob(f"drafts/{key}/*"), None)

    def owns(self, run: Run) -> bool:
        table = Path(run.setup.data_path or "")
        return table.parent.parent == self.folder / "runs" and table.is_file()

    def cancel(self, run: Run) -> None:
        _mark(run).touch()

    def is_cancelled(self, run: Run) -> bool:
        return _mark(run).exists()


def _mark(run: Run) -> Path:
    return Path(run.setup.data_path or "").parent.with_suffix(".cancelled")


@contextmanager
def saved(parent: Path, upload: Upload) -> Iterator[Path]:
    """The client's name is only a label: it is cut down to what is harmless in any file system."""
    folder = parent / f"{time.time_ns():016x}{uuid.uuid4().hex}"  # keys sort by age
    name = re.sub(r"[^\w .()-]", "_", re.split(r"[/\\]", upload.name)[-1])[-60:].strip(" .")
    name = re.sub(r"(?i)^(?=(con|prn|aux|nul|com\d|lpt\d) *(\.|$))", "_", name)  # Windows' devices
    folder.mkdir(parents=True)
    try:
        with (table := folder / (name or "table")).open("wb") as file:
            shutil.copyfileobj(upload.content, file)
        yield table
    except BaseException:
        shutil.rmtree(folder, ignore_errors=True)
        raise
