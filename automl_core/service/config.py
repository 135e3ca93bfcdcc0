"""What the operator decides. No request can change any of it."""

from dataclasses import dataclass, field
from pathlib import Path

from automl_core.core.records import Workers

MEGABYTE = 1_000_000


@dataclass(frozen=True)
class Config:
    db: str = field(repr=False)  # a URL may hold a password
    token: str = field(repr=False)
    uploads: Path
    plugins: tuple[str, ...]
    workers: Workers
    max_queue: int  # searches, with the one that is running
    max_upload: int  # megabytes
    max_minutes: float  # for one search
    max_memory: int | None  # megabytes, for all worker processes together
    root_path: str  # such as /automl, or empty
