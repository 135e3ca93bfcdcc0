"""The `automl` command. To add a command, write its file and name it in `COMMANDS`.

Each file defines `command`, and imports what is heavy inside it, so that `--help` is quick.
"""

import sys
from importlib import import_module
from io import TextIOWrapper

import click

from automl_core.errors import AutoMLError

COMMANDS = (
    "search",
    "predict",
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

    def invoke(self, ctx: click.Context) -> object:
        """The one place where errors become messages."""
        if isinstance(sys.stdout, TextIOWrapper):  # a label may lie outside its encoding
            sys.stdout.reconfigure(errors="backslashreplace")
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise  # click ends quietly
        except (AutoMLError, OSError, MemoryError, UnicodeEncodeError, KeyboardInterrupt) as error:
            from automl_core.cli.output import say

            say(_message(error))
            for note in getattr(error, "__notes__", ()):
                say(note)
            ctx.exit(130 if isinstance(error, KeyboardInterrupt) else 1)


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
        return (
            f"Error: {where}{error.strerror or error}. "
            "Check the path, its permissions and the disk's free space."
        )
    return f"Error: {error}"


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="automl-core")
def main() -> None:
    """From a table to a model, an honest estimate of its error, and a database of every trial.

    Start with: automl search DATA --target COLUMN
    """


for _name in COMMANDS:
    main.add_command(import_module(f"{__name__}.{_name}").command, _name)
