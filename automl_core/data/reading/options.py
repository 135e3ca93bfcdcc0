"""How to read a file. This module imports nothing heavy, so `--help` stays quick."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

from automl_core.records import Document, Task


@dataclass(frozen=True)
class ReadOptions:
    """Each field is the command-line flag of that name. None leaves the choice to the file."""

    target: str | None = None
    task: Task | None = None
    group: str | None = None
    text: tuple[str, ...] = ()
    drop: tuple[str, ...] = ()
    keep: tuple[str, ...] = ()
    categorical: tuple[str, ...] = ()
    header: bool = True  # False for --no-header
    encoding: str | None = None
    sheet: str | None = None
    separator: str | None = None  # one character, "tab" or "space"
    decimal: Literal[".", ","] | None = None
    quotes: bool = True  # False for --no-quotes: a quotation mark is an ordinary character
    dates: Literal["dmy", "mdy"] | None = None
    missing: tuple[str, ...] = ()  # more spellings of a missing cell

    @classmethod
    def load(cls, document: Document) -> ReadOptions:
        """The inverse of `dataclasses.asdict` after a trip through JSON."""
        fields: Document = {k: tuple(v) if isinstance(v, list) else v for k, v in document.items()}
        return cls(**fields)
