import click

from automl_core.cli import options


@click.command()
@click.argument("first", metavar="RUN")
@click.argument("second", metavar="RUN")
@click.option("--metric", metavar="NAME", help="By default, the first run's.")
@options.plugin
@options.db
@options.as_json
def command(
    first: str, second: str, metric: str | None, plugins: tuple[str, ...], db: str, as_json: bool
) -> None:
    """Compare two runs that share their outer folds."""
    from automl_core.analysis.compare import compare_runs, comparison_document
    from automl_core.cli.output import print_json
    from automl_core.plugin.registry import Registry
    from automl_core.report.comparison import render_comparisons
    from automl_core.store.database import open_database

    found = compare_runs(open_database(db), first, second, Registry.load(plugins), metric)
    if as_json:
        print_json(comparison_document(found))
    else:
        click.echo(render_comparisons(found))
