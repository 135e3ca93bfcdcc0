"""How an option is declared, and those that say how to read a file.

The flags, the API's fields and the estimators' conversions all derive from the declarations. This
module imports nothing heavy, so that `--help` stays quick.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from typing import Any, Literal, TypeAlias

from automl_core.core.problems import AutoMLError, remedy
from automl_core.core.records import TaskName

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
class Option:
    default: object
    metavar: str | None
    help: str
    type: type = str
    choices: tuple[str, ...] = ()
    bounds: tuple[int, int] | None = None  # of a whole number
    repeatable: bool = False
    served: bool = True  # whether a request to the server may set it


def option(default: object, metavar: str | None, text: str, **traits: Any) -> Any:
    """A dataclass's field that is an option."""
    metadata = {"option": Option(default, metavar, text, **traits)}
    if default == {}:
        return field(default_factory=dict, metadata=metadata)
    return field(default=default, metadata=metadata)


def column(text: str) -> Any:
    return option(None, "COL", text)


def several(metavar: str, text: str) -> Any:
    return option((), metavar, text, repeatable=True)


def switch(default: bool, text: str) -> Any:
    """`text` says what the other value means."""
    return option(default, None, text, type=bool)


def one_of(*choices: str, text: str, default: str | None = None) -> Any:
    return option(default, None, text, choices=choices)


@dataclass(frozen=True)
class ReadOptions:
    """None leaves the choice to the file."""

    target: str | None = column("The column to predict.")
    task: TaskName | None = one_of(  # noqa: RUF009
        "classification", "regression", text="By default, inferred from the target."
    )
    group: str | None = column("Keep rows with one value in the same fold.")
    text: tuple[str, ...] = several("COL", "Read a column as free text.")
    drop: tuple[str, ...] = several("COL", "Leave a column out.")
    keep: tuple[str, ...] = several(
        "COL", "Put a column in every model, and unpenalised in its equation."
    )
    categorical: tuple[str, ...] = several("COL", "Read a column's numbers as levels.")
    header: bool = switch(True, "Name columns 1, 2, ...")
    encoding: str | None = option(None, "NAME", "The text encoding, such as shift_jis.")
    sheet: str | None = option(None, "NAME", "The sheet of a workbook.")
    separator: str | None = option(None, "CHAR", "One character, tab or space.")
    decimal: Literal[".", ","] | None = one_of(".", ",", text="The decimal mark.")
    quotes: bool = switch(True, 'Read " as plain text.')
    dates: Literal["dmy", "mdy"] | None = one_of("dmy", "mdy", text="The order in 01/02/2003.")
    missing: tuple[str, ...] = several("TEXT", "Another spelling of a missing cell.")
    numeric: tuple[str, ...] = several("COL", "Read a column as numbers, not as codes.")
    header_line: int | None = option(None, "N", "The line of the column names.", type=int)
    data_line: int | None = option(None, "N", "The line where the data begins.", type=int)
    transpose: bool = switch(False, "Features are rows, and samples are columns.")
    labels: str | None = option(  # an absolute path, so that a run can resume from any folder
        None, "FILE", "A file with the target and groups, joined by sample name.", served=False
    )
    order_by: str | None = column("Predict later rows from earlier ones, by this date.")
    by: tuple[str, ...] = several("COL", "Also score each site or subgroup in this column.")
    event: str | None = column("The target is a time, and this says if the event ended it.")
    weight: str | None = column("How many in the population a row stands for.")
    positive: str | None = option(None, "LABEL", "The event column's value that means the event.")
    censored: tuple[str, ...] = several("LABEL", "An event column's value that means censoring.")
    feature: tuple[str, ...] = several("COL", "A column is an ordinary feature, whatever it seems.")
    independent: bool = switch(False, "Rows are independent, however alike they look.")
    recode: tuple[str, ...] = several("TEXT=NUMBER", "Give a number to a cell such as <0.5.")
    as_is: bool = switch(False, "Go on though columns are unlike training's.")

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
        named = {role: getattr(self, name) for role, name in ROLES.items()}
        return {role: name for role, name in named.items() if name is not None}

    @property
    def first_line(self) -> int:
        """The first line that is read at all."""
        return (self.header_line if self.header else self.data_line) or 1


READ_OPTIONS: Mapping[str, Option] = {f.name: f.metadata["option"] for f in fields(ReadOptions)}

# Two sets of them, in the order in which a user is shown them.
OF_COLUMNS = (
    *("task", "event", "censored", "group", "independent", "order_by", "weight"),
    *("text", "categorical", "numeric", "drop", "feature", "keep"),
)
OF_FORMAT = (
    *("header", "header_line", "data_line", "transpose", "labels", "encoding", "sheet"),
    *("separator", "decimal", "quotes", "dates", "missing", "recode"),
)
