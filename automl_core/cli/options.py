"""Ways to declare a flag, and the flags that several commands share."""

import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, TypeVar

import click

from automl_core.core.options import OF_FORMAT, READ_OPTIONS, Option

F = TypeVar("F", bound=Callable[..., Any])

FILE = click.Path(readable=False, path_type=Path)  # the reader says what is wrong with it
NEW_FILE = click.Path(dir_okay=False, path_type=Path)
NEW_PATH = click.Path(path_type=Path)

_SINGULAR = {"models": "model", "scorers": "scorer", "strategies": "strategy", "params": "param"}
_CHECKED: dict[str, dict[str, Any]] = {
    "header_line": {"type": click.IntRange(1)},
    "data_line": {"type": click.IntRange(1)},
    "labels": {"callback": lambda context, option, path: path and os.path.abspath(path)},
}


def flags(*names: str, of: Mapping[str, Option] = READ_OPTIONS) -> Callable[[F], F]:
    """The flags of these declared options."""

    def decorate(function: F) -> F:
        for name in reversed(names):
            function = _flag(name, of[name])(function)
        return function

    return decorate


def _flag(name: str, option: Option) -> Callable[[F], F]:
    word = _SINGULAR.get(name, name).replace("_", "-")
    if option.default is True:
        return click.option(f"--no-{word}", name, flag_value=False, default=True, help=option.help)
    if option.default is False:
        return click.option(f"--{word}", name, is_flag=True, help=option.help)
    if option.repeatable:
        return repeatable(f"--{word}", name, option.metavar, option.help)
    kind = click.Choice(option.choices) if option.choices else option.type
    traits: dict[str, Any] = {"type": kind, **_CHECKED.get(name, {})}
    if option.default != ():  # a list that is not repeatable is parsed from one word
        traits["default"] = option.default
    return click.option(f"--{word}", name, metavar=option.metavar, help=option.help, **traits)


def value(flag: str, metavar: str | None, text: str, **traits: Any) -> Callable[[F], F]:
    """A flag that takes a value. Its help shows any default."""
    return click.option(flag, metavar=metavar, help=text, show_default=True, **traits)


def repeatable(
    flag: str, name: str, metavar: str | None, text: str, kind: type = str
) -> Callable[[F], F]:
    text = f"{text} Repeatable."
    return click.option(flag, name, type=kind, multiple=True, metavar=metavar, help=text)


def output(text: str, kind: click.Path = NEW_FILE) -> Callable[[F], F]:
    return click.option("-o", "--output", type=kind, help=text)


def limit(page: int) -> Callable[[F], F]:
    text = f"Only the first N.  [default: {page} in a table, otherwise all]"
    return value("--limit", "N", text, type=click.IntRange(1, 10**9))


def workers(function: F) -> F:
    jobs = "Searches at a time.  [default: one for each core]"
    function = value("--cluster", "ADDRESS", "Search on this Dask scheduler's workers.")(function)
    return click.option("--jobs", default=-1, metavar="N", help=jobs)(function)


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
model = click.argument("name", metavar="RUN|MODEL")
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
with_rows = click.option(
    "--with-rows", is_flag=True, help="Write even a model that keeps training rows, as kernels do."
)
as_csv = click.option("--csv", "as_csv", is_flag=True, help="Print CSV.")
plugin = repeatable("--plugin", "plugins", "FILE", "Load plugins from a .py file.")
moved_data = value(
    "--data", "FILE", "The run's data, if it has moved, or came from a pipe or Python.", type=FILE
)
file_format = flags(*OF_FORMAT)
