"""What a worker process does with one case that is typed in."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, TypeAlias

from automl_core.core.options import ReadOptions
from automl_core.core.problems import AutoMLError, Problem, Problems
from automl_core.core.recipe import Recipe
from automl_core.io.grid import Grid, join
from automl_core.service.served import ServedRun

if TYPE_CHECKING:
    from automl_core.core.table import Table
    from automl_core.model.fitted import FittedModel

LEVEL = 0.9  # of the interval
MOST_BOXES = 100

ByColumn: TypeAlias = Mapping[str, str]


class _TypedCells(Grid):
    """One row that is in no file, so that a message names only the column."""

    def where(self, row: int, j: int) -> str:
        return self.names[j]


@dataclass(frozen=True)
class Box:
    """A column that the model uses."""

    name: str
    kind: str
    levels: Sequence[str]
    unit: str
    span: tuple[float, float] | None  # in training


@dataclass(frozen=True)
class Answer:
    sentence: str
    likeliest: Sequence[tuple[str, float]]  # of more than two classes, with their probabilities
    interval: Mapping[str, Any]  # `low` and `high`, a `set`, or nothing
    promise: str  # what that interval means
    typical: ByColumn  # the typical case
    base: float  # its risk, probability or value
    reasons: Sequence[tuple[str, float]]  # how each feature moves that, the strongest first


@dataclass(frozen=True)
class TypedCase:
    columns: int  # that the model uses
    boxes: Sequence[Box]  # none if there would be too many
    problems: Sequence[Problem] = ()  # those that stop, unless there is an answer
    answer: Answer | None = None


def predict_case(run: ServedRun, simple: bool, cells: ByColumn | None) -> TypedCase:
    """Without `cells`, only the boxes to fill in. The cells are read as those of a file are."""
    from automl_core.io.columns.rereading import apply_recipe

    model = run.model(simple).load(intervals=cells is not None)
    recipe, needed = model.recipe, model.predictor.needed
    if len(needed) > MOST_BOXES:
        return TypedCase(len(needed), ())
    names = [name for name in recipe.features if name in needed]
    case = TypedCase(len(names), [_box(name, recipe) for name in names])
    if cells is None or not names:
        return case
    strings = tuple(join([cells.get(name, "")]) for name in names)
    grid, problems = _TypedCells.of_strings(names, [1], strings), Problems()
    if not (read := problems.attempt(None, apply_recipe, grid, recipe, names, ReadOptions())):
        return replace(case, problems=problems.found)
    table, noted = read
    if not model.usable(table)[0]:
        empty = Problem.stop("empty_case", "The model has nothing to go on. Give a value.")
        return replace(case, problems=[*noted, empty])
    return replace(case, problems=noted, answer=_answer(model, table))


def _box(name: str, recipe: Recipe) -> Box:
    kind, unit = recipe.kinds[name], recipe.units.get(name) or recipe.signs.get(name, "")
    span = recipe.ranges.get(name) if kind == "numeric" and ":" not in unit else None
    return Box(name, kind, recipe.levels.get(name, ()), unit, span)


def _answer(model: FittedModel, table: Table) -> Answer:
    from automl_core.model.explanation import explain, typical_case
    from automl_core.model.reasons import answers_in_words

    predictor, task = model.predictor, model.predictor.task
    _, probabilities = answers = predictor.predict(table)
    interval, promise = {}, ""
    if model.conformal and len(task.classes) != 2:  # of two, the risk and the cut-off say it all
        with suppress(AutoMLError):  # too few rows were held out for this level
            interval = model.conformal.columns(LEVEL, answers, task, predictor.decision)
            promise = model.conformal.meaning(LEVEL, task)
    shares = []
    if len(task.classes) > 2 and probabilities is not None:
        shares = list(zip(task.classes, probabilities[0].tolist(), strict=True))
    found = explain(predictor, table, in_prediction=True)
    reasons = zip(found.features, found.contributions[0].tolist(), strict=True)
    return Answer(
        answers_in_words(predictor, table)[0],
        sorted(shares, key=lambda share: -share[1])[:5],
        {name: column.tolist()[0] for name, column in interval.items()},
        promise,
        typical_case(predictor, model.recipe),
        float(found.base[0]),
        sorted((reason for reason in reasons if reason[1]), key=lambda reason: -abs(reason[1])),
    )
