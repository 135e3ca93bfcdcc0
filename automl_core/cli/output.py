"""Results go to stdout; progress, notes and errors go to stderr."""

import json
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, redirect_stdout

import click

from automl_core.cli.terms import CommandLine
from automl_core.core.problems import Problem, remedy
from automl_core.core.records import Progress

_STARTS = {"note": "Note: ", "stop": "A search would stop here: "}


def say(text: str) -> None:
    """A line on stderr. It is wrapped only for a terminal, so that a log can be searched."""
    from automl_core.report.terminal import paragraph, printable

    click.echo(paragraph(text) if sys.stderr.isatty() else printable(text), err=True)


def tell(problems: Iterable[Problem]) -> None:
    for problem in problems:
        say(_STARTS.get(problem.treatment, "") + problem.told(CommandLine()))


def remarks(problems: Iterable[Problem]) -> list[Problem]:
    """Those that no summary holds."""
    return [problem for problem in problems if problem.treatment == "remark"]


def suggest(words: str) -> str:
    return f"`{CommandLine().typed(words)}`"


def print_json(document: object) -> None:
    # JSON has no infinity or NaN, so the first pass turns them into null.
    finite = json.loads(json.dumps(document, default=str), parse_constant=lambda _: None)
    _print_bytes(json.dumps(finite, indent=2).encode() + b"\n")


def print_csv(header: Sequence[str], rows: Iterable[Iterable[object]]) -> None:
    from automl_core.io.spreadsheet import csv_notes, to_csv
    from automl_core.report.terminal import printable

    cells = [list(row) for row in rows]
    tell(csv_notes([header, *cells], remedy("For the exact text", as_json=True)))
    text = to_csv(header, cells)
    if sys.stdout.isatty():
        click.echo("\n".join(map(printable, text.split("\n"))), nl=False)
    else:
        _print_bytes(text.encode())


def _print_bytes(content: bytes) -> None:
    """An unbuffered stream may take only a part, as on a full disk, and raises only at the next."""
    sys.stdout.flush()
    stream, rest = sys.stdout.buffer, memoryview(content)
    while rest:
        rest = rest[stream.write(rest) or 0 :]
    stream.flush()


def print_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    from automl_core.report.terminal import table

    click.echo(table(header, rows, wrap=sys.stdout.isatty()))  # in a pipe, a row is one line


def print_note(text: str) -> None:
    """How to read the table above."""
    from automl_core.report.terminal import paragraph

    click.echo(f"\n{paragraph(text)}")


def plugins_on_stderr() -> AbstractContextManager[object]:
    """Keeps what a plugin prints out of the results."""
    return redirect_stdout(sys.stderr)


@contextmanager
def progress_bar(what: str) -> Iterator[Progress]:
    """A bar that is drawn only on a terminal. Plugins print to stderr meanwhile."""
    from rich import progress
    from rich.console import Console

    bar = progress.Progress(
        what,
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeElapsedColumn(),
        console=Console(stderr=True),
        transient=True,
        refresh_per_second=2,
        disable=not sys.stderr.isatty(),
    )
    with plugins_on_stderr(), bar:
        task = bar.add_task(what, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)
