from __future__ import annotations

from typing import TYPE_CHECKING

import click

from automl_core.cli import options

if TYPE_CHECKING:
    from automl_core.model.equation_table import EquationTable
    from automl_core.store.features import Feature

_PAGE = 30


@click.command()
@options.run
@options.simple
@click.option("--equation", "alone", is_flag=True, help="Print the equation alone, and all of it.")
@options.limit(_PAGE)
@options.db
@options.as_json
def command(
    name: str, simple: bool, alone: bool, limit: int | None, db: str, as_json: bool
) -> None:
    """Show the features' importance, how many are needed, and the equation."""
    from dataclasses import asdict

    from automl_core.cli.output import print_json, print_note, suggest
    from automl_core.export.equation import load_equation_table, no_equation
    from automl_core.report.features import importance_meaning, render_selection
    from automl_core.report.terminal import count
    from automl_core.store.database import open_database
    from automl_core.store.features import load_features
    from automl_core.store.runs import find_complete_run
    from automl_core.store.summary import load_summary

    with open_database(db).reading() as connection:
        run = find_complete_run(connection, name)
        features = load_features(connection, run.id, simple)
        summary = load_summary(connection, run)
        asked = load_equation_table(connection, run, simple)
        equation = asked or load_equation_table(connection, run, simple=True)
        if alone and equation is None:
            raise no_equation(connection, run, simple)
    model = "final" if asked and not simple else "simple"
    if alone and equation:
        if as_json:
            print_json({"model": model, **equation.document()})
        else:
            _print_equation(equation, model)
        return
    if as_json:
        print_json([asdict(feature) for feature in features[:limit]])
        return
    if not features:
        click.echo("No search chose any feature: the baseline won them all.")
        return

    shown = features[: limit or _PAGE]
    _print_table(shown)
    notes = []
    if len(shown) < len(features):
        notes.append(f"Raise --limit for {count(len(features) - len(shown), 'more feature')}.")
    notes.append(importance_meaning(features, run.setup))
    if shown[0].chance is not None:
        notes.append("Chance is how often the feature of that rank was chosen on shuffled labels.")
    elif shown[0].frequency is not None:
        notes.append(
            "Folds share most rows, so noise too can be chosen in all of them: "
            f"{suggest(f'permute {run.id}')} shows what chance gives."
        )
    print_note(" ".join(notes))
    for part in render_selection(summary, features, simple):
        click.echo(f"\n{part}")
    if equation:
        click.echo()
        _print_equation(equation, model, limit or _PAGE)


def _print_equation(equation: EquationTable, model: str, limit: int | None = None) -> None:
    from automl_core.cli.output import print_note, print_table

    lines = equation.first(limit)
    click.echo(f"The {model} model's equation")
    for number, (header, rows) in enumerate(equation.blocks(lines)):
        click.echo("\n" * bool(number), nl=False)
        print_table(header, rows)
    cut = f"This is only {lines:,} of its {len(equation.rows):,} lines: --equation prints all."
    print_note(" ".join([*[cut] * (lines < len(equation.rows)), *equation.notes]))


def _print_table(features: list[Feature]) -> None:
    from automl_core.cli.output import print_table
    from automl_core.model.equation_table import without_empty_columns
    from automl_core.report.features import importance_cells

    rows = [
        [
            feature.name,
            "yes" if feature.in_model else "no",
            *("" if x is None else f"{x:.0%}" for x in (feature.frequency, feature.chance)),
            importance,
        ]
        for feature, importance in zip(features, importance_cells(features), strict=True)
    ]
    header = ["feature", "in model", "folds", "chance", "importance"]
    print_table(*without_empty_columns(header, rows))
