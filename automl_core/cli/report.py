from pathlib import Path

import click

from automl_core.cli import options
from automl_core.cli.terms import CommandLine


@click.command()
@options.run
@click.option(
    "-o",
    "--output",
    type=click.Path(dir_okay=False, path_type=Path),
    help="The page to write.  [default: run-N.html]",
)
@click.option(
    "--figures",
    "suffix",
    type=click.Choice(["svg", "png"]),
    help="Also save each figure, in the folder PAGE-figures.",
)
@options.db
def command(name: str, output: Path | None, suffix: str | None, db: str) -> None:
    """Write a run's report as one HTML page."""
    from automl_core.cli.output import say, tell
    from automl_core.io.writing import check_output, write_files
    from automl_core.report.figures import charts
    from automl_core.report.figures.files import save_figures
    from automl_core.report.findings import load_findings
    from automl_core.report.page import render_page
    from automl_core.store.database import open_database
    from automl_core.store.inputs import stored_inputs
    from automl_core.store.runs import find_complete_run

    database = open_database(db)
    with database.reading() as connection:
        run = find_complete_run(connection, name)
    page = output or Path(f"run-{run.id}.html")
    check_output(page, stored_inputs(database))
    findings = load_findings(database, run)
    write_files({page: render_page(findings, CommandLine()).encode()})
    say(f"Wrote {page}.")
    if suffix:
        folder, figures = page.with_name(f"{page.stem}-figures"), charts(findings)
        tell(save_figures(figures, folder, suffix))
        say(f"Wrote {len(figures)} figures in {folder}.")
