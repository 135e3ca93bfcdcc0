"""How to read a file. This module imports nothing heavy, so `--help` stays quick."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal, TypeAlias

from automl_core.core.problems import AutoMLError, remedy
from automl_core.core.records import Document, TaskName

Role: TypeAlias = Literal["target", "group", "order", "event", "weight"]

ROLES: Mapping[Role, str] = {
    "target": "target",
    "group": "group",
    "order": "order_by",
    "event": "event",
    "weight": "weight",
}
"""What a column can be instead of a feature, and the option that names it."""


@dataclass(frozen=True)
class ReadOptions:
    """None leaves the choice to the file."""

    target: str | None = None
    task: TaskName | None = None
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
    numeric: tuple[str, ...] = ()
    header_line: int | None = None  # from 1, as in messages; in a sheet, the row
    data_line: int | None = None
    transpose: bool = False
    labels: str | None = None  # an absolute path, so that a run can resume from any folder
    order_by: str | None = None
    by: tuple[str, ...] = ()
    event: str | None = None
    weight: str | None = None
    positive: str | None = None  # the value of `event` that means the event
    censored: tuple[str, ...] = ()  # the values of `event` that mean censoring
    feature: tuple[str, ...] = ()  # ordinary features, whatever they look like
    independent: bool = False  # whether the rows are, however alike they look
    recode: tuple[str, ...] = ()  # each is TEXT=NUMBER, such as <0.5=0.25
    as_is: bool = False  # whether to take new rows that are plainly unlike those of training

    def __post_init__(self) -> None:
        if self.header_line and not self.header:
            raise AutoMLError(
                "A file with no header has no line of column names.",
                remedy("To say where the data begins", data_line=self.header_line),
                option="header_line",
            )

    @property
    def roles(self) -> dict[Role, str]:
        """The columns that have a role, and so are no features."""
        named = {role: getattr(self, option) for role, option in ROLES.items()}
        return {role: name for role, name in named.items() if name is not None}

    @property
    def first_line(self) -> int:
        """The first line that is read at all."""
        return (self.header_line if self.header else self.data_line) or 1

    @classmethod
    def load(cls, document: Document) -> ReadOptions:
        """The inverse of `dataclasses.asdict` after a trip through JSON."""
        fields: Document = {k: tuple(v) if isinstance(v, list) else v for k, v in document.items()}
        return cls(**fields)
