"""The `automl` command. To add a command, write its function and name it in `COMMANDS`.

Each imports what is heavy inside itself, so that `--help` is quick.
"""

import os
import sys
from collections.abc import Callable
from functools import partial
from io import TextIOWrapper

import click

from automl_core.cli.analysis import compare, curve, interval, permute, report
from automl_core.cli.models import evaluate, export, predict
from automl_core.cli.output import say
from automl_core.cli.results import delete, features, query, runs, show, trials
from automl_core.cli.searching import inspect, resume, search
from automl_core.cli.setup import plugins, serve
from automl_core.cli.terms import CommandLine
from automl_core.core.problems import AutoMLError, attached

COMMANDS = (
    *(search, predict, evaluate, runs, show, trials, features, report, curve, compare, permute),
    *(query, resume, export, delete, inspect, interval, plugins, serve),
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
        terms = CommandLine(ctx)
        first, *rest = error.lines(terms) if isinstance(error, AutoMLError) else [_cause(error)]
        interrupted = isinstance(error, KeyboardInterrupt)
        say("Interrupted." if interrupted else f"Error: {first}")
        for line in (*rest, *(problem.told(terms) for problem in attached(error))):
            say(line)
        ctx.exit(130 if interrupted else 1)


def _cause(error: BaseException) -> str:
    if isinstance(error, MemoryError):
        return "Memory ran out. Use fewer --jobs, or a smaller table."
    if isinstance(error, UnicodeEncodeError):
        return "An argument or a file's path is not valid UTF-8. Retype it, or rename the file."
    if isinstance(error, OSError):
        where = f"{error.filename}: " if error.filename else ""
        mend = "Check the path, its permissions and the disk's free space."
        if isinstance(error, PermissionError) and sys.platform == "win32":
            mend = "Close any program that has it open, and check its permissions."
        return f"{where}{error.strerror or error}. {mend}"
    return str(error)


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


for _command in COMMANDS:
    vars(_command)["invoke"] = partial(_reporting, _command.invoke)
    main.add_command(_command)
