"""What worker processes do with new rows."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from automl_core.account.account import caveats_of
from automl_core.core.options import ReadOptions
from automl_core.core.outcome import Evaluation
from automl_core.core.problems import Problem, Problems
from automl_core.core.recipe import Recipe
from automl_core.io.spreadsheet import csv_notes, to_csv, to_xlsx
from automl_core.service.served import ServedRun

if TYPE_CHECKING:
    from automl_core.model.fitted import PredictedRows
    from automl_core.tasks import Task

T = TypeVar("T")

ROWS = 500  # on a page
COLUMNS = 30  # of the user's, on a page


@dataclass(frozen=True)
class Sheet:
    """Each row's identifier, its place in the file, its predictions, then its other cells."""

    header: Sequence[str]
    rows: Sequence[Sequence[object]]
    answers: range  # the positions of the predictions
    total: int  # rows in the file
    counts: Counter[object]  # of all those rows, by the class predicted
    columns_left: int  # those of the file that only a download has
    problems: Sequence[Problem]


@dataclass(frozen=True)
class Outline:
    rows: int
    columns: Sequence[str]
    problems: Sequence[Problem]  # how the file was read, and what would stop its evaluation


@dataclass(frozen=True)
class Batch:
    """A file, how to read it, and the model that it is for."""

    run: ServedRun
    simple: bool
    table: Path
    options: ReadOptions

    def attempt(self, read: Callable[[Batch], T]) -> tuple[T | None, list[Problem], list[str]]:
        """What `read` gives or the problems that stop it, and the file's sheets either way."""
        from automl_core.io.formats.source import sheet_names

        problems = Problems()
        return problems.attempt(None, read, self), problems.found, sheet_names(self.table)

    def outline(self) -> Outline:
        from automl_core.analysis.evaluate import cohort_from_file
        from automl_core.io.files import load_new_rows

        model = self.run.model(self.simple).load()
        grid = load_new_rows(self.table, model.recipe, self.options)
        problems = Problems(problem for problem in grid.problems if problem.treatment != "stop")
        problems.attempt(None, cohort_from_file, model, self.table, self.options, None)
        return Outline(len(grid), list(grid.names), problems.found)

    def evaluate(self, prevalence: float | None) -> Evaluation:
        from automl_core.analysis.evaluate import cohort_from_file, evaluate_model

        saved = self.run.model(self.simple)
        model = saved.load()
        cohort = cohort_from_file(model, self.table, self.options, prevalence)
        return evaluate_model(saved, model, replace(cohort, path=self.table.name))

    def predictions(self, csv: bool, **asked: Any) -> tuple[str, list[Problem]]:
        """What `automl predict` prints, and what it says beside. `asked` is for `predict_file`."""
        model = self.run.model(self.simple).load(intervals=asked["interval"] is not None)
        found = model.predict_file(self.table, self.options, **asked)
        problems = [*map(Problem.remark, caveats_of(model.account)), *found.problems]
        if csv:
            altered = csv_notes([found.columns, *found.rows])
            return to_csv(found.columns, found.rows), [*problems, *altered]
        rows = [dict(zip(found.columns, row, strict=True)) for row in found.rows]
        return json.dumps(rows), problems

    def page(self, number: int) -> Sheet:
        model = self.run.model(self.simple).load()
        found = model.predict_file(self.table, self.options)
        found = _with_one_probability(found, model.predictor.task)
        return _sheet(found, model.recipe, slice(ROWS * (number - 1), ROWS * number), COLUMNS)

    def file(self, xlsx: bool) -> bytes:
        model = self.run.model(self.simple).load()
        found = model.predict_file(self.table, self.options)
        sheet = _sheet(found, model.recipe, slice(None), None)
        if xlsx:
            return to_xlsx(sheet.header, sheet.rows, caveats_of(model.account))
        return to_csv(sheet.header, sheet.rows).encode("utf-8-sig")  # Excel needs the mark


def _sheet(found: PredictedRows, recipe: Recipe, part: slice, most: int | None) -> Sheet:
    """That `part` of the rows, with at `most` so many of the file's own columns."""
    grid = found.grid
    names = () if grid.is_sparse else grid.names[:most]  # spelt out, its zeros would be endless
    first, ours = _identifier(names, recipe), [grid.unit, *found.columns]
    theirs, at = list(dict.fromkeys([*first, *names])), len(first)
    titles = [f"{name} (yours)" if name in ours else name for name in theirs]
    cells = [grid.cells(grid.position(name))[part] for name in theirs]
    each_row = zip(grid.lines[part].tolist(), found.rows[part], *cells, strict=True)
    return Sheet(
        header=[*titles[:at], *ours, *titles[at:]],
        rows=[(*typed[:at], line, *answer, *typed[at:]) for line, answer, *typed in each_row],
        answers=range(at + 1, at + len(ours)),
        total=len(grid),
        counts=Counter(row[0] for row in found.rows if recipe.classes),
        columns_left=len(grid.names) - len(names) if names else 0,
        problems=found.problems,
    )


def _with_one_probability(found: PredictedRows, task: Task) -> PredictedRows:
    """That of the positive class, or of each row's answer. A page has no room for every class."""
    if not task.classes:
        return found
    positive = task.classes[task.positive] if len(task.classes) == 2 else None
    place = {label: found.columns.index(f"p_{label}") for label in task.classes}
    rows = [(row[0], row[place[positive or str(row[0])]] if row[0] else None) for row in found.rows]
    name = f"risk of {positive}" if positive else "probability"
    return replace(found, columns=("prediction", name), rows=[*rows])


def _identifier(names: Sequence[str], recipe: Recipe) -> list[str]:
    """The column that names the rows, if any: as in training, or a first one that is not used."""
    known = [name for name in names if recipe.kinds.get(name) in ("identifier", "group")]
    return known[:1] or [n for n in names[:1] if recipe.kinds.get(n, "dropped") == "dropped"]
