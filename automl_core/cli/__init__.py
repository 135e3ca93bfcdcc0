"""The `automl` command. To add a command, write its file and name it in `COMMANDS`.

Each file defines `command`, and imports what is heavy inside it, so that `--help` is quick.
"""

import os
import sys
from collections.abc import Callable
from functools import partial
from importlib import import_module
from io import TextIOWrapper

import click

from automl_core.cli.terms import CommandLine
from automl_core.core.problems import AutoMLError, Terms, attached

COMMANDS = (
    "search",
    "predict",
    "evaluate",
    "runs",
    "show",
    "trials",
    "features",
    "report",
    "curve",
    "compare",
    "permute",
    "query",
    "resume",
    "export",
    "delete",
    "inspect",
    "interval",
    "plugins",
    "serve",
)


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)


def _reporting(invoke: Callable[[click.Context], object], ctx: click.Context) -> object:
    """The one place where errors become messages. `ctx` is the command's own, with its options."""
    try:
        return invoke(ctx)
    except BrokenPipeError:
        raise  # click ends quietly
    except (AutoMLError, OSError, MemoryError, UnicodeEncodeError, KeyboardInterrupt) as error:
        from automl_core.cli.output import say

        terms = CommandLine(ctx)
        for line in (*_lines(error, terms), *(each.told(terms) for each in attached(error))):
            say(line)
        ctx.exit(130 if isinstance(error, KeyboardInterrupt) else 1)


def _lines(error: BaseException, terms: Terms) -> list[str]:
    if not isinstance(error, AutoMLError):
        return [_message(error)]
    first, *rest = error.lines(terms)
    return [f"Error: {first}", *rest]


def _message(error: BaseException) -> str:
    if isinstance(error, KeyboardInterrupt):
        return "Interrupted."
    if isinstance(error, MemoryError):
        return "Error: Memory ran out. Use fewer --jobs, or a smaller table."
    if isinstance(error, UnicodeEncodeError):
        return (
            "Error: An argument or a file's path is not valid UTF-8. Retype it, or rename the file."
        )
    if isinstance(error, OSError):
        where = f"{error.filename}: " if error.filename else ""
        mend = "Check the path, its permissions and the disk's free space."
        if isinstance(error, PermissionError) and sys.platform == "win32":
            mend = "Close any program that has it open, and check its permissions."
        return f"Error: {where}{error.strerror or error}. {mend}"
    return f"Error: {error}"


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="automl-core")
def main() -> None:
    """From a table to a model, an honest estimate of its error, and a database of every trial.

    Start with: automl search DATA --target COLUMN
    """
    if isinstance(sys.stdout, TextIOWrapper):  # a label may lie outside its encoding
        sys.stdout.reconfigure(errors="backslashreplace")
    # Figures go only to files, and matplotlib cannot be imported if a notebook's backend is absent.
    os.environ.pop("MPLBACKEND", None)


for _name in COMMANDS:
    _command = import_module(f"{__name__}.{_name}").command
    _command.invoke = partial(_reporting, _command.invoke)
    main.add_command(_command, _name)
