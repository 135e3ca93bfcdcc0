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
    from dataclasses import asdict

    from automl_core.cli.output import print_json, print_note
    from automl_core.plugin.registry import Registry
    from automl_core.report.terminal_summary import render_leaderboard
    from automl_core.runs.compare import compare_runs
    from automl_core.store.database import open_database

    found = compare_runs(open_database(db), first, second, Registry.load(plugins), metric)
    best, other = found.leaderboard
    if as_json:
        runs = [{"run": int(s.model), "estimate": asdict(s.estimate)} for s in found.leaderboard]
        difference = asdict(other.difference)
        print_json(
            {
                "metric": found.metric.name,
                "runs": runs,
                "difference": difference,
                "tied": other.tied,
            }
        )
        return
    click.echo(render_leaderboard("run", found.metric, found.leaderboard))
    print_note(
        "The runs are tied: the interval of their paired difference holds zero."
        if other.tied
        else f"Run {best.model} is better: the interval of the paired difference excludes zero."
    )
