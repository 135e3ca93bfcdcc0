import click

from automl_core.cli import options


@click.command()
@click.argument("errors", type=click.IntRange(0))
@click.argument("n", type=click.IntRange(1, 10**12))
@options.confidence
@click.option(
    "--width", type=options.Share(), help="Also give the rows for this width, from end to end."
)
@options.as_json
def command(errors: int, n: int, confidence: float, width: float | None, as_json: bool) -> None:
    """Give intervals for ERRORS mistakes in N independent rows."""
    from dataclasses import asdict

    from automl_core.cli.output import print_json, print_table, say
    from automl_core.core.problems import AutoMLError
    from automl_core.report.terminal import percent
    from automl_core.stats.intervals import exact, normal, rows_needed, wilson

    if errors > n:
        raise AutoMLError(f"{n} rows cannot hold {errors} errors. Give ERRORS first, then N.")
    if n < 30 or min(errors, n - errors) < 5:
        say(
            "Warning: with under 30 rows, or under 5 errors or successes, the normal interval is "
            "too narrow. Use Wilson's or the exact one."
        )
    found = {method.__name__: method(errors, n, confidence) for method in (normal, wilson, exact)}
    needed = width and rows_needed(errors / n, width, confidence)
    if as_json:
        print_json({**{name: asdict(e) for name, e in found.items()}, "rows_needed": needed})
        return
    print_table(
        ["method", "error", f"{percent(confidence)} interval", "half width"],
        (
            [name, f"{e.value:.3f}", f"{e.low:.3f} to {e.high:.3f}", f"{(e.high - e.low) / 2:.3f}"]
            for name, e in found.items()
        ),
    )
    if needed:
        click.echo(f"\nAt this error, a Wilson interval {width:g} wide needs {needed:,} rows.")
