from pathlib import Path
from typing import Any

import click

from automl_core.cli import options


@click.command()
@options.data
@click.option("--target", metavar="COL", help="The column to predict.")
@options.columns
@options.file_format
@options.as_json
def command(data: Path, as_json: bool, **read: Any) -> None:
    """Show how each column of a file is read."""
    from dataclasses import asdict

    from automl_core.cli.output import print_json, print_table, say, warn
    from automl_core.data.options import ReadOptions
    from automl_core.data.reading import inspect_file
    from automl_core.report.terminal import count, some

    found = inspect_file(data, ReadOptions(**read))
    for note in found.notes:
        say(note)
    warn(found.notices)
    if as_json:
        columns, warnings = map(asdict, found.columns), map(asdict, found.notices)
        print_json({"rows": found.rows, "columns": list(columns), "warnings": list(warnings)})
        return
    click.echo(f"{count(found.rows, 'row')}, {count(len(found.columns), 'column')}\n")
    print_table(
        ["column", "read as", "missing", "distinct", "examples"],
        (
            [c.name, c.kind, f"{c.missing:,}", f"{c.distinct:,}", some(c.examples, 200)]
            for c in found.columns
        ),
    )
