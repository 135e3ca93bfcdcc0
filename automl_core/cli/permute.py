from pathlib import Path

import click

from automl_core.cli import options


@click.command()
@options.run
@click.option(
    "--shuffles",
    type=click.IntRange(1, 10**6),
    default=99,
    show_default=True,
    metavar="N",
    help="Each costs as much as the run. Those already stored count.",
)
@options.moved_data
@options.plugin
@options.workers
@options.db
@options.as_json
def command(
    name: str,
    shuffles: int,
    data: Path | None,
    plugins: tuple[str, ...],
    jobs: int,
    cluster: str | None,
    db: str,
    as_json: bool,
) -> None:
    """Repeat a run on shuffled labels, for a p-value."""
    from dataclasses import asdict

    from automl_core.analysis.permute import permute_run
    from automl_core.cli.output import print_json, print_note, progress_bar, suggest
    from automl_core.core.records import Workers
    from automl_core.plugin.registry import Registry
    from automl_core.report import terminal as t
    from automl_core.store.database import open_database

    database, workers = open_database(db), Workers(jobs, cluster)
    with progress_bar("Shuffling") as progress:
        registry = Registry.load(plugins)
        test = permute_run(database, name, shuffles, registry, workers, progress, data=data)
    if as_json:
        print_json(asdict(test) | {"metric": test.metric.name})
        return
    scores = test.shuffled
    low, high = (t.score(test.metric, value) for value in (min(scores), max(scores)))
    click.echo(
        t.paragraph(
            f"p = {test.p_value:.3g}. The nested {test.metric} is "
            f"{t.score(test.metric, test.observed)} on the real labels, and from {low} to {high} "
            f"on {t.count(len(scores), 'shuffle')} of them."
        )
    )
    print_note(
        f"That many shuffles can give no p below {1 / (len(scores) + 1):.3g}. "
        f"{suggest(f'features {test.run}')} now shows how often chance chooses a feature."
    )
