"""What a child process does with one case that is typed in. Imports are inside, as in `work`."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from automl_core.core.options import ReadOptions
from automl_core.core.problems import AutoMLError, Problem, Problems
from automl_core.core.recipe import Recipe
from automl_core.service.config import Config
from automl_core.store.database import open_database
from automl_core.store.runs import Run

if TYPE_CHECKING:
    from automl_core.core.table import Table
    from automl_core.model.fitted import FittedModel

LEVEL = 0.9  # of the interval
MOST_BOXES = 100
MOST_REASONS = 12
_PLACE = "Row 1, column "  # how the reader's messages start


@dataclass(frozen=True)
class Box:
    """A column that the model uses."""

    name: str
    kind: str
    levels: Sequence[str]
    unit: str
    span: tuple[float, float] | None  # in training


@dataclass(frozen=True)
class Reasons:
    exact: bool
    explained: str  # what `base` and the contributions add up to
    base: float
    largest: Sequence[tuple[str, float]]  # features with their contributions
    others: Sequence[float]
    total: float


@dataclass(frozen=True)
class Answer:
    prediction: str | float
    probabilities: Sequence[tuple[str, float]]  # of classes, the likeliest first
    threshold: float | None
    interval: Mapping[str, Any]  # `low` and `high`, a `set`, or nothing
    reasons: Reasons


@dataclass(frozen=True)
class TypedCase:
    columns: int  # that the model uses
    boxes: Sequence[Box]  # none if there would be too many
    problems: Sequence[Problem] = ()
    warnings: Sequence[str] = ()
    answer: Answer | None = None


def predict_case(
    config: Config, run: Run, simple: bool, cells: Mapping[str, str] | None
) -> TypedCase:
    """Without `cells`, only the boxes to fill in. The cells are read as those of a file are."""
    from automl_core.export.files import model_of_run
    from automl_core.io.columns.rereading import apply_recipe
    from automl_core.io.grid import Grid, join

    model = model_of_run(open_database(config.db), run, config.plugins, simple, cells is not None)
    recipe, needed = model.recipe, model.predictor.needed
    if len(needed) > MOST_BOXES:
        return TypedCase(len(needed), ())
    names = [name for name in recipe.features if name in needed]
    case = TypedCase(len(names), [_box(name, recipe) for name in names])
    if cells is None or not names:
        return case
    strings = tuple(join([cells.get(name, "")]) for name in names)
    grid, problems = Grid.of_strings(names, [1], strings, unit="row"), Problems()
    if not (read := problems.attempt(None, apply_recipe, grid, recipe, names, ReadOptions())):
        found = [replace(own, message=own.message.removeprefix(_PLACE)) for own in problems.found]
        return replace(case, problems=found)
    table, noted = read
    warnings = [problem.message.removeprefix(_PLACE) for problem in noted]
    return replace(case, warnings=warnings, answer=_answer(model, table))


def _box(name: str, recipe: Recipe) -> Box:
    kind, unit = recipe.kinds[name], recipe.units.get(name) or recipe.signs.get(name, "")
    span = recipe.ranges.get(name) if kind == "numeric" and ":" not in unit else None
    return Box(name, kind, recipe.levels.get(name, ()), unit, span)


def _answer(model: FittedModel, table: Table) -> Answer:
    predictor, task, conformal = model.predictor, model.predictor.task, model.conformal
    predicted, probabilities = answers = predictor.predict(table)
    interval = {}
    if conformal:
        with suppress(AutoMLError):  # too few rows were held out for this level
            interval = conformal.columns(LEVEL, answers, task, predictor.decision)
    shares = []
    if task.classes and probabilities is not None:
        shares = list(zip(task.classes, probabilities[0].tolist(), strict=True))
    return Answer(
        task.classes[predicted[0]] if task.classes else float(predicted[0]),
        sorted(shares, key=lambda share: -share[1]),
        predictor.decision.threshold(task.positive),
        {name: column.tolist()[0] for name, column in interval.items()},
        _reasons(model, table),
    )


def _reasons(model: FittedModel, table: Table) -> Reasons:
    from automl_core.model.explanation import explain

    found = explain(model.predictor, table)
    base, amounts = float(found.base[0]), found.contributions[0].tolist()
    moving = [(name, own) for name, own in zip(found.features, amounts, strict=True) if own]
    moving.sort(key=lambda reason: -abs(reason[1]))
    largest, others = moving[:MOST_REASONS], [own for _, own in moving[MOST_REASONS:]]
    return Reasons(found.exact, str(found.explained[0]), base, largest, others, base + sum(amounts))
