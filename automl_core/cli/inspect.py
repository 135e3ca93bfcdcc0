from pathlib import Path
from typing import Any

import click

from automl_core.cli import options
from automl_core.core.problems import Problem, lasting_problems


@click.command()
@options.data
@click.option("--target", metavar="COL", help="The column to predict.")
@options.columns
@click.option("--positive", metavar="LABEL", help="The value of --event that means the event.")
@options.file_format
@options.as_json
def command(data: Path, as_json: bool, **read: Any) -> None:
    """Show how each column of a file is read."""
    from dataclasses import asdict

    from automl_core.cli.output import print_json, print_table, tell
    from automl_core.core.options import ReadOptions
    from automl_core.io.files import inspect_file
    from automl_core.io.grid import cut
    from automl_core.io.reports import ColumnReport
    from automl_core.report.terminal import count

    found = inspect_file(data, ReadOptions(**read))
    tell(found.problems)
    if as_json:
        columns, warnings = (
            map(asdict, found.columns),
            map(Problem.dump, lasting_problems(found.problems)),
        )
        print_json({"rows": found.rows, "columns": list(columns), "warnings": list(warnings)})
        return

    def examples(column: ColumnReport) -> str:
        """Where a rule left a column out, its reason says more than its cells."""
        ruled = column.kind == "identifier"
        return f"({column.reason})" if ruled else " | ".join(cut(c) for c in column.examples)

    click.echo(f"{count(found.rows, 'row')}, {count(len(found.columns), 'column')}\n")
    print_table(
        ["column", "read as", "missing", "distinct", "examples"],
        ([c.name, c.kind, f"{c.missing:,}", f"{c.distinct:,}", examples(c)] for c in found.columns),
    )
