"""The commands that do more work on a complete run, and the one that needs no run."""

from dataclasses import asdict
from pathlib import Path

import click

from automl_core.cli import given, options
from automl_core.cli.output import (
    print_json,
    print_note,
    print_table,
    progress_bar,
    say,
    suggest,
    tell,
)
from automl_core.cli.terms import CommandLine
from automl_core.core.problems import AutoMLError


@click.command()
@options.run
@options.output("The page to write.  [default: run-N.html]")
@click.option(
    "--figures",
    "suffix",
    type=click.Choice(["svg", "png"]),
    help="Also save each figure, in the folder PAGE-figures.",
)
@options.db
def report(output: Path | None, suffix: str | None, **_: object) -> None:
    """Write a run's report as one HTML page."""
    from automl_core.io.writing import check_output, write_files
    from automl_core.report.figures import charts
    from automl_core.report.figures.files import save_figures
    from automl_core.report.findings import Findings
    from automl_core.report.page import render_page

    run = given.run()
    page = output or Path(f"run-{run.id}.html")
    check_output(page, given.inputs())
    findings = Findings(run)
    write_files({page: render_page(findings, CommandLine()).encode()})
    say(f"Wrote {page}.")
    if suffix:
        folder, figures = page.with_name(f"{page.stem}-figures"), charts(findings)
        tell(save_figures(figures, folder, suffix))
        say(f"Wrote {len(figures)} figures in {folder}.")


@click.command()
@options.run
@click.option(
    "--bias-variance", is_flag=True, help="Split the error into bias and variance instead."
)
@click.option(
    "--along",
    metavar="MODEL.PARAMETER",
    help="What --bias-variance varies.  [default: the final model's penalty or temperature]",
)
@options.moved_data
@options.plugin
@options.workers
@options.db
@options.as_json
def curve(
    bias_variance: bool, along: str | None, data: Path | None, as_json: bool, **_: object
) -> None:
    """Measure learning curves: would more rows help?"""
    from automl_core.analysis.bias_variance import add_bias_variance
    from automl_core.analysis.learning import add_learning_curves
    from automl_core.job import job_of_run
    from automl_core.report.curves import render_curves

    if along is not None and not bias_variance:
        raise click.UsageError("--along belongs to --bias-variance. Add that, or leave it out.")
    run = given.run()
    with progress_bar("Resampling") as progress:
        job = job_of_run(run, given.registry(), given.workers(), data)
        if bias_variance:
            points = add_bias_variance(run, job, progress, along)
        else:
            points = add_learning_curves(run, job, progress)
    if as_json:
        print_json([asdict(point) for point in points])
        return
    click.echo(render_curves(points, run.setup))
    print_note(f"{suggest(f'report {run.id}')} now draws these curves.")


@click.command()
@click.argument("first", metavar="RUN")
@click.argument("second", metavar="RUN")
@options.value("--metric", "NAME", "By default, the first run's.")
@options.plugin
@options.db
@options.as_json
def compare(metric: str | None, as_json: bool, **_: object) -> None:
    """Compare two runs that share their outer folds."""
    from automl_core.analysis.compare import compare_runs, comparison_document
    from automl_core.report.comparison import render_comparisons

    found = compare_runs(given.run("first"), given.run("second"), given.registry(), metric)
    if as_json:
        print_json(comparison_document(found))
    else:
        click.echo(render_comparisons(found))


@click.command()
@options.run
@options.value(
    "--shuffles",
    "N",
    "Each costs as much as the run. Those already stored count.",
    type=click.IntRange(1, 10**6),
    default=99,
)
@options.moved_data
@options.plugin
@options.workers
@options.db
@options.as_json
def permute(shuffles: int, data: Path | None, as_json: bool, **_: object) -> None:
    """Repeat a run on shuffled labels, for a p-value."""
    from automl_core.account.numbers import count, score
    from automl_core.analysis.permute import permute_run
    from automl_core.report.terminal import paragraph

    with progress_bar("Shuffling") as progress:
        test = permute_run(given.run(), shuffles, given.registry(), given.workers(), progress, data)
    if as_json:
        print_json(test.document())
        return
    values = test.observed, min(test.shuffled), max(test.shuffled)
    observed, low, high = (score(test.metric, value) for value in values)
    result = (
        f"p = {test.p_value:.3g}. The nested {test.metric} is {observed} on the real labels, and "
        f"from {low} to {high} on {count(shuffles, 'shuffle')} of them."
    )
    click.echo(paragraph(result))
    print_note(
        f"That many shuffles can give no p below {1 / (shuffles + 1):.3g}. "
        f"{suggest(f'features {test.run}')} now shows how often chance chooses a feature."
    )


@click.command()
@click.argument("errors", type=click.IntRange(0))
@click.argument("n", type=click.IntRange(1, 10**12))
@options.value("--confidence", None, "The intervals' level.", type=options.Share(), default=0.95)
@options.value(
    "--width", None, "Also give the rows for this width, from end to end.", type=options.Share()
)
@options.as_json
def interval(errors: int, n: int, confidence: float, width: float | None, as_json: bool) -> None:
    """Give intervals for ERRORS mistakes in N independent rows."""
    from automl_core.account.numbers import percent
    from automl_core.stats.intervals import exact, normal, rows_needed, wilson

    if errors > n:
        raise AutoMLError(f"{n} rows cannot hold {errors} errors. Give ERRORS first, then N.")
    if n < 30 or min(errors, n - errors) < 5:
        say(
            "Warning: with under 30 rows, or under 5 errors or successes, the normal interval is "
            "too narrow. Use Wilson's or the exact one."
        )
    found = {method.__name__: method(errors, n, confidence) for method in (normal, wilson, exact)}
    needed = rows_needed(errors / n, width, confidence) if width else None
    if as_json:
        print_json({**{name: asdict(e) for name, e in found.items()}, "rows_needed": needed})
        return
    rows = (
        [name, f"{e.value:.3f}", f"{e.low:.3f} to {e.high:.3f}", f"{(e.high - e.low) / 2:.3f}"]
        for name, e in found.items()
    )
    print_table(["method", "error", f"{percent(confidence)} interval", "half width"], rows)
    if needed:
        click.echo(f"\nAt this error, a Wilson interval {width:g} wide needs {needed:,} rows.")
