"""Small tables with what real ones have: missing cells, useless columns and unseen levels."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from automl_core.core.arrays import Ints, Matrix, Targets, outcomes
from automl_core.core.problems import AutoMLError
from automl_core.core.rows import RowInfo
from automl_core.core.table import Table
from automl_core.plugin.calls import read_only
from automl_core.plugin.contracts import Learner
from automl_core.plugin.encoding import Columns, Encoder
from automl_core.stats.intervals import Sampling
from automl_core.stats.predictions import Predictions
from automl_core.tasks import Task
from automl_core.tasks.classification import Classification
from automl_core.tasks.regression import Regression
from automl_core.tasks.survival import Survival

ROWS = 60
NEW_ROWS = 12
SIGNAL = 0  # the column that says most about the target
TASKS: list[Task] = [
    Classification(("a", "b")),
    Classification(("a", "b", "c")),
    Regression(),
    Survival(times=(0.1, 0.3, 0.5, 1.0)),
]


@dataclass(frozen=True, eq=False)
class Example:
    """A table as one plugin takes it. The arrays are read-only."""

    description: str
    X: Matrix  # (ROWS, columns)
    y: Targets  # (ROWS,)
    X_new: Matrix  # (NEW_ROWS, columns)
    task: Task
    columns: Columns

    @property
    def present(self) -> Ints:
        return np.arange(len(self.task.classes))

    def only(self, columns: Ints) -> "Example":
        X, X_new = (read_only(matrix[:, columns]) for matrix in (self.X, self.X_new))
        description = f"{self.description} cut down to {len(columns)} of its columns"
        return Example(description, X, self.y, X_new, self.task, self.columns.take(columns))


def examples(record: Learner) -> Iterator[Example]:
    """One for each kind of target and of matrix that the record takes."""
    tasks = [task for task in TASKS if task.name in record.tasks]
    for task in [task for task in tasks if _accepts(record, task.classes)] or tasks:
        classes = task.classes
        for text in (False, True) if record.sparse else (False,):
            table, y = _table(len(classes), text)
            train, new = table.take(np.arange(ROWS)), table.take(ROWS + np.arange(NEW_ROWS))
            encoder = Encoder.fit(train, record.input)
            target = f"{len(classes)} classes" if classes else "a numeric target"
            if task.times:
                target, y = "censored times", censored_times(y)
            X, X_new = (read_only(encoder.transform(rows)) for rows in (train, new))
            description = f"a {'sparse' if text else 'dense'} table with {target}"
            yield Example(description, X, read_only(y[:ROWS].copy()), X_new, task, encoder.columns)


def predictions(task: Task, rows: int, signal: float) -> Predictions:
    """Held-out predictions in five folds, which are useless if `signal` is 0."""
    rng, classes = np.random.default_rng(0), len(task.classes)
    actual: Targets
    if classes:
        actual = np.arange(rows) % classes
        odds = np.exp(signal * np.eye(classes)[actual] + rng.normal(0, 0.7, (rows, classes)))
        output = odds / odds.sum(axis=1, keepdims=True)
    elif task.times:
        scores = rng.normal(0, 1, rows)
        actual = censored_times(scores)
        hazards = np.exp(signal / 2 * scores + rng.normal(0, 0.3, rows))
        output = -np.expm1(-np.outer(hazards, task.times))
    else:
        actual = rng.normal(10, 1, rows)
        output = 10 + signal / 2 * (actual - 10) + rng.normal(0, 0.3, rows)
    info, folds = RowInfo(actual), 5 * np.arange(rows) // rows
    answers = task.decide(info, output, None).answer(output)
    return Predictions.single(info, answers, folds, task, Sampling(0.95, resamples=40))


def censored_times(log_hazards: Targets) -> Targets:
    """With ties, as real ones have."""
    rng = np.random.default_rng(0)
    times = rng.exponential(np.exp(log_hazards.mean() - log_hazards))
    ends = rng.uniform(0, 4, len(times))
    return outcomes(times <= ends, np.minimum(times, ends).round(2))


def _accepts(record: Learner, classes: tuple[str, ...]) -> bool:
    """A plugin may refuse a target in `validate`, as one for two classes would refuse three."""
    try:
        if record.validate:
            record.validate(record.options, _table(0, text=False)[0].layout.columns, classes)
    except AutoMLError:
        return False
    return True


def _table(classes: int, text: bool) -> tuple[Table, Targets]:
    rng, rows = np.random.default_rng(0), ROWS + NEW_ROWS
    kinds = rng.permutation(rows) % (classes or 3)
    numeric = {
        "a_signal": 2 * kinds + rng.gamma(2, 0.5, rows),
        "constant": np.full(rows, 3.0),
        "empty": np.full(rows, np.nan),
        "gappy": np.where(rng.random(rows) < 0.2, np.nan, kinds + rng.gamma(2, 1, rows)),
        "noise": rng.gamma(2, 50, rows),
    }
    colours = [("red", "green", "blue", None)[at] for at in kinds + rng.integers(2, size=rows)]
    notes = [" ".join(f"w{word}" for word in kind + rng.integers(6, size=4)) for kind in kinds]
    table = Table.build(
        rows,
        numeric=(list(numeric), np.column_stack(list(numeric.values()))),
        categorical={"colour": [*colours[:-1], "unseen"]},
        text={"note": [*notes[:-2], "unseen", None]} if text else None,
    )
    return table, kinds if classes else 2 + kinds + rng.normal(0, 0.3, rows)
