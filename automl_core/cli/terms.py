"""Remedies as flags and commands."""

import re
import shlex
import sys
from collections.abc import Mapping

import click
from click.core import ParameterSource

from automl_core.core.problems import Terms
from automl_core.core.records import Value


class CommandLine(Terms):
    """Spells them as the user could type them after the command that is running."""

    def __init__(self, context: click.Context | None = None) -> None:
        self._context = context or click.get_current_context()
        root = self._context.find_root().command
        self._commands: Mapping[str, click.Command] = getattr(root, "commands", {})

    def name(self, option: str) -> str | None:
        flag = self._flag(option)
        return flag.opts[-1] if flag else None

    def option(self, option: str, value: Value) -> str | None:
        if (flag := self._flag(option)) is None:
            return None
        word = flag.metavar if value is None else shell_word(str(value))
        return flag.opts[-1] if flag.is_flag or not word else f"{flag.opts[-1]} {word}"

    def _flag(self, option: str) -> click.Option | None:
        """Those of the running command come first. A stored remedy is for `search`."""
        commands = (self._context.command, *self._commands.values())
        flags = (p for command in commands for p in command.params if isinstance(p, click.Option))
        return next((flag for flag in flags if flag.name == option), None)

    def command(self, words: str) -> str:
        return f"run `{self.typed(words)}`"

    def typed(self, words: str, **options: Value) -> str:
        """The whole command, with the --plugin and --db that it too will need."""
        given = self._context.params
        shared = {option.name for option in self._commands[words.split()[0]].params} & set(given)
        parts = ["automl", words, *(str(self.option(*pair)) for pair in options.items())]
        if "plugins" in shared:
            parts += (f"--plugin {shell_word(plugin)}" for plugin in given["plugins"])
        source = self._context.get_parameter_source("db")
        if "db" in shared and source is ParameterSource.COMMANDLINE:
            url = "://" in given["db"]  # it may hold a password
            parts.append(f"--db {'URL' if url else shell_word(given['db'])}")
        return " ".join(parts)


def shell_word(word: str) -> str:
    """Quoted for a suggested command. On Windows, cmd and PowerShell share only double quotes."""
    if sys.platform != "win32":
        return shlex.quote(word)
    return word if re.fullmatch(r"[\w.:/\\-]+", word) else f'"{word}"'
