"""Options that several commands share."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

F = TypeVar("F", bound=Callable[..., Any])

FILE = click.Path(readable=False, path_type=Path)  # the reader says what is wrong with it
LINE = click.IntRange(min=1)


def together(*options: Callable[[F], F]) -> Callable[[F], F]:
    def decorate(function: F) -> F:
        for option in reversed(options):
            function = option(function)
        return function

    return decorate


def repeatable(flag: str, name: str, metavar: str, text: str) -> Callable[[F], F]:
    return click.option(flag, name, multiple=True, metavar=metavar, help=f"{text} Repeatable.")


def limit(page: int) -> Callable[[F], F]:
    text = f"Only the first N.  [default: {page} in a table, otherwise all]"
    return click.option("--limit", type=click.IntRange(1, 10**9), metavar="N", help=text)


class Share(click.ParamType):  # type: ignore[type-arg]  # generic only in the newest click
    """A number strictly between 0 and 1. Unlike `click.FloatRange`, it refuses NaN."""

    name = "share"

    def convert(
        self, value: Any, param: click.Parameter | None, ctx: click.Context | None
    ) -> float:
        share = click.FLOAT.convert(value, param, ctx)
        if not 0 < share < 1:
            self.fail(f"{value} is not between 0 and 1. Write 95% as 0.95.", param, ctx)
        return share


run = click.argument("name", metavar="RUN")
data = click.argument("data", type=FILE)
db = click.option(
    "--db",
    default="automl.db",
    envvar="AUTOML_DB",
    metavar="PATH|URL",
    help="The database.  [default: $AUTOML_DB, or automl.db]",
)
as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
simple = click.option("--simple", is_flag=True, help="Use the run's simple model.")
by = repeatable("--by", "by", "COL", "Also score each site or subgroup in this column.")
weight = click.option(
    "--weight", metavar="COL", help="How many in the population a row stands for."
)
with_rows = click.option(
    "--with-rows",
    is_flag=True,
    help="Write the model even if it keeps training rows, as a kernel does.",
)
as_csv = click.option("--csv", "as_csv", is_flag=True, help="Print CSV.")
confidence = click.option(
    "--confidence", type=Share(), default=0.95, show_default=True, help="The intervals' level."
)
plugin = repeatable("--plugin", "plugins", "FILE", "Load plugins from a .py file.")
moved_data = click.option(
    "--data",
    type=FILE,
    metavar="FILE",
    help="The run's data, if it has moved, or came from a pipe or Python.",
)

workers = together(
    click.option(
        "--jobs", default=-1, metavar="N", help="Searches at a time.  [default: one for each core]"
    ),
    click.option("--cluster", metavar="ADDRESS", help="Search on this Dask scheduler's workers."),
)

# The names of these two groups' values are the fields of ReadOptions.
columns = together(
    click.option(
        "--task",
        type=click.Choice(["classification", "regression"]),
        help="By default, inferred from the target.",
    ),
    click.option(
        "--event", metavar="COL", help="The target is a time, and this says if the event ended it."
    ),
    repeatable("--censored", "censored", "LABEL", "A value of --event that means censoring."),
    click.option("--group", metavar="COL", help="Keep rows with one value in the same fold."),
    click.option(
        "--independent", is_flag=True, help="Rows are independent, however alike they look."
    ),
    click.option(
        "--order-by", metavar="COL", help="Predict later rows from earlier ones, by this date."
    ),
    weight,
    repeatable("--text", "text", "COL", "Read a column as free text."),
    repeatable("--categorical", "categorical", "COL", "Read a column's numbers as levels."),
    repeatable("--numeric", "numeric", "COL", "Read a column as numbers, not as codes."),
    repeatable("--drop", "drop", "COL", "Leave a column out."),
    repeatable(
        "--feature", "feature", "COL", "A column is an ordinary feature, whatever it seems."
    ),
    repeatable(
        "--keep", "keep", "COL", "Put a column in every model, and unpenalised in its equation."
    ),
)
file_format = together(
    click.option(
        "--no-header", "header", flag_value=False, default=True, help="Name columns 1, 2, ..."
    ),
    click.option("--header-line", type=LINE, metavar="N", help="The line of the column names."),
    click.option("--data-line", type=LINE, metavar="N", help="The line where the data begins."),
    click.option("--transpose", is_flag=True, help="Features are rows, and samples are columns."),
    click.option(
        "--labels",
        type=click.Path(readable=False),
        callback=lambda context, option, path: path and os.path.abspath(path),
        metavar="FILE",
        help="A file with the target and groups, joined by sample name.",
    ),
    click.option("--encoding", metavar="NAME", help="The text encoding, such as shift_jis."),
    click.option("--sheet", metavar="NAME", help="The sheet of a workbook."),
    click.option("--separator", metavar="CHAR", help="One character, tab or space."),
    click.option("--decimal", type=click.Choice([".", ","]), help="The decimal mark."),
    click.option(
        "--no-quotes", "quotes", flag_value=False, default=True, help='Read " as plain text.'
    ),
    click.option("--dates", type=click.Choice(["dmy", "mdy"]), help="The order in 01/02/2003."),
    repeatable("--missing", "missing", "TEXT", "Another spelling of a missing cell."),
    repeatable("--recode", "recode", "TEXT=NUMBER", "Give a number to a cell such as <0.5."),
)
as_is = click.option("--as-is", is_flag=True, help="Go on though columns are unlike training's.")
