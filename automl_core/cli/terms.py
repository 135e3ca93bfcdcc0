"""Remedies as flags and commands."""

import re
import shlex
import sys
from collections.abc import Iterator, Mapping

import click
from click.core import ParameterSource

from automl_core.core.problems import OptionValue, Terms


class CommandLine(Terms):
    """Spells them as the user could type them after the command that is running."""

    def __init__(self, context: click.Context | None = None) -> None:
        self._context = context or click.get_current_context()
        root = self._context.find_root().command
        self._commands: Mapping[str, click.Command] = getattr(root, "commands", {})

    def name(self, option: str) -> str | None:
        return next((flag.opts[-1] for flag in self._flags(option)), None)

    def option(self, option: str, value: OptionValue) -> str | None:
        for flag in self._flags(option):
            word = flag.metavar if value is None else shell_word(str(value))
            return flag.opts[-1] if flag.is_flag or not word else f"{flag.opts[-1]} {word}"
        return None

    def _flags(self, option: str) -> Iterator[click.Option]:
        """Those of the running command come first. A stored remedy is for `search`."""
        for command in (self._context.command, *self._commands.values()):
            yield from (
                p for p in command.params if isinstance(p, click.Option) and p.name == option
            )

    def command(self, words: str) -> str:
        return f"run `{self.typed(words)}`"

    def typed(self, words: str, **options: OptionValue) -> str:
        """The whole command, with the --plugin and --db that it too will need."""
        given = self._context.params
        shared = {option.name for option in self._commands[words.split()[0]].params} & set(given)
        parts = ["automl", words, *(str(self.option(*pair)) for pair in options.items())]
        if "plugins" in shared:
            parts += (f"--plugin {shell_word(plugin)}" for plugin in given["plugins"])
        if (
            "db" in shared
            and self._context.get_parameter_source("db") is ParameterSource.COMMANDLINE
        ):
            url = "://" in given["db"]  # it may hold a password
            parts.append(f"--db {'URL' if url else shell_word(given['db'])}")
        return " ".join(parts)


def shell_word(word: str) -> str:
    """Quoted for a suggested command. On Windows, cmd and PowerShell share only double quotes."""
    if sys.platform != "win32":
        return shlex.quote(word)
    return word if re.fullmatch(r"[\w.:/\\-]+", word) else f'"{word}"'
