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
    from automl_core.export.equation import load_equation, no_equation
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
        own = load_equation(connection, run, simple)
        equation = own or load_equation(connection, run, simple=True)
        if alone and equation is None:
            raise no_equation(connection, run, simple)
    model = "final" if own and not simple else "simple"
    if alone and equation:
        if as_json:
            print_json({"model": model, **equation.document})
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
    _print_table(shown, weights=own is None)
    notes = []
    if len(shown) < len(features):
        notes.append(f"Raise --limit for {count(len(features) - len(shown), 'more feature')}.")
    if own is None and any(feature.weights for feature in shown):
        outcome = "log odds of the class" if run.setup.classes else "prediction"
        notes.append(f"A coefficient adds to the {outcome}, per unit or per standard deviation.")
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

    kept = {*list(dict.fromkeys(row[0] for row in equation.rows[1:]))[:limit]}
    rows = [equation.rows[0], *(row for row in equation.rows[1:] if row[0] in kept)]
    cut = [
        f"This is only {len(rows):,} of its {len(equation.rows):,} lines: --equation prints all."
    ]
    click.echo(f"The {model} model's equation")
    print_table(equation.header, rows)
    print_note(" ".join([*cut * (len(rows) < len(equation.rows)), *equation.notes]))


def _print_table(features: list[Feature], weights: bool) -> None:
    """With `weights`, for a run that stored no equation, a line for each coefficient.

    A column that would be empty is left out.
    """
    from automl_core.cli.output import print_table
    from automl_core.report.features import importance_cells
    from automl_core.report.terminal import number

    header = ["feature", "in model", "folds", "chance", "importance"]
    header += ["level", "class", "per unit", "per sd"]
    rows = []
    for feature, importance in zip(features, importance_cells(features), strict=True):
        shares = ("" if x is None else f"{x:.0%}" for x in (feature.frequency, feature.chance))
        start = [feature.name, "yes" if feature.in_model else "no", *shares, importance]
        ends = [
            [w.level or "", w.label or "", number(w.value, "+"), number(w.standardised, "+")]
            for w in feature.weights
            if weights
        ]
        for place, end in enumerate(ends or [[""] * 4]):
            rows.append([*([""] * len(start) if place else start), *end])
    used = [j for j in range(len(header)) if any(row[j] for row in rows)]
    print_table([header[j] for j in used], ([row[j] for j in used] for row in rows))
