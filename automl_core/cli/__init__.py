"""The `automl` command. To add a command, write its file and name it in `COMMANDS`.

Each file defines `command`, and imports what is heavy inside it, so that `--help` is quick.
"""

import os
import re
import sys
from collections.abc import Callable, Mapping
from functools import partial
from importlib import import_module
from io import TextIOWrapper
from typing import Any

import click

from automl_core.core.problems import AutoMLError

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

        first, *rest = getattr(error, "lines", [None])
        head = f"Error: {first}" if first else _message(error)
        for line in (head, *rest, *getattr(error, "__notes__", ())):
            say(re.sub(r"`automl (\w+)[^`]*(?=`)", partial(_with_options, ctx.params), line))
        ctx.exit(130 if isinstance(error, KeyboardInterrupt) else 1)


def _with_options(given: Mapping[str, Any], suggested: re.Match[str]) -> str:
    """A command that a message suggests, with the --db and --plugin that it too will need."""
    from automl_core.cli.output import db_option, shell_word

    command = main.commands.get(suggested[1])
    shared = {option.name for option in command.params} & set(given) if command else set()
    plugins = given["plugins"] if "plugins" in shared else ()
    words = suggested[0] + "".join(f" --plugin {shell_word(plugin)}" for plugin in plugins)
    return words + (db_option(given["db"]) if "db" in shared else "")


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
