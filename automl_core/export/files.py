"""A run as files that stand without the database."""

import json
from collections.abc import Iterable, Iterator, Sequence

from sqlalchemy import Connection

from automl_core.account.documents import TRIAL_COLUMNS, trial_document, validation_document
from automl_core.core.problems import Problem
from automl_core.core.records import Document
from automl_core.core.trials import HeldOut, held_out_of
from automl_core.io.spreadsheet import to_csv
from automl_core.model.fitted import FORMAT, FORMAT_VERSION, FittedModel, model_from_document
from automl_core.model.intervals import Conformal
from automl_core.store.database import Database
from automl_core.store.models import load_model_document, load_recipe
from automl_core.store.runs import Run
from automl_core.store.searches import load_searches
from automl_core.store.summary import load_estimates
from automl_core.store.trials import list_trials
from automl_core.tasks import task_of


def export_files(database: Database, run: Run, simple: bool = False) -> dict[str, str]:
    """The text of each file of a complete run, by name."""
    with database.reading() as connection:
        model = model_file(connection, run, simple)
        trials = list_trials(connection, run.id, order="trial")
        folds = load_held_out(connection, run, simple)
    return {
        "model.json": json.dumps(model | {"intervals": _intervals(run, folds)}),
        "trials.csv": to_csv(TRIAL_COLUMNS, (trial_document(trial).values() for trial in trials)),
        "held_out.csv": to_csv(*held_out_table(run, folds)),
    }


def held_out_table(run: Run, folds: Sequence[HeldOut]) -> tuple[list[str], Iterator[list[object]]]:
    """The header, and a line for each prediction."""
    labels = list(run.setup.classes)
    header = ["outer_repeat", "outer_fold", "row", "actual", "prediction"]
    header += ["event"] if run.setup.settings.horizon else [f"p_{label}" for label in labels]
    return header, (row for fold in folds for row in _held_out_rows(fold, labels))


def model_file(
    connection: Connection, run: Run, simple: bool = False, intervals: bool = False
) -> Document:
    """Its `intervals` cost a reading of every held-out prediction."""
    return {
        "format": FORMAT,
        "format_version": FORMAT_VERSION,
        "versions": dict(run.setup.versions),
        "recipe": load_recipe(connection, run.id),
        "model": load_model_document(connection, run.id, simple),
        "validation": validation_document(run.setup, load_estimates(connection, run.id, simple)),
        "intervals": _intervals(run, load_held_out(connection, run, simple)) if intervals else None,
    }


def export_problems(database: Database, run: Run, simple: bool = False) -> list[Problem]:
    """What to know before handing over the run's model.json."""
    with database.reading() as connection:
        members = load_model_document(connection, run.id, simple).get("members", [])
    kept = [(member["model"], rows) for member in members if (rows := _kept_rows(member))]
    if not kept:
        return []
    message = (
        f"model.json holds {max(rows for _, rows in kept):,} of the training rows, or more, in "
        f"{', '.join(dict(kept))}. Their values can be read back from it, so guard it as you do "
        "the data. An equation, as in the simple model, holds no rows."
    )
    return [Problem.note("training_rows", message)]


def _kept_rows(member: Document) -> int:
    """The first format did not count them, and its kernel models call them landmarks."""
    if "training_rows" in member:
        return int(member["training_rows"])
    stored = member["estimator"].get("json")
    basis = stored.get("basis") if isinstance(stored, dict) else None
    return len(basis.get("landmarks", ())) if isinstance(basis, dict) else 0


def load_held_out(connection: Connection, run: Run, simple: bool) -> list[HeldOut]:
    return held_out_of(r.simple if simple else r.choice for r in load_searches(connection, run))


def _intervals(run: Run, folds: Sequence[HeldOut]) -> Document | None:
    found = Conformal.fit(folds, task_of(run.setup.task, run.setup.classes, run.setup.settings))
    return found.dump() if found else None


def _held_out_rows(fold: HeldOut, labels: Sequence[str]) -> Iterator[list[object]]:
    for i, row in enumerate(fold.rows.tolist()):
        actual, predicted = fold.actual[i].item(), fold.predicted[i].item()
        answers = [actual, predicted]
        if fold.actual.dtype.names:
            answers = [actual[1], predicted, int(actual[0])]
        elif fold.probabilities is not None:
            answers = [labels[actual], labels[predicted], *fold.probabilities[i].tolist()]
        yield [fold.repeat, fold.fold, row + 1, *answers]


def model_of_run(
    database: Database,
    run: Run,
    plugins: Iterable[object] = (),
    simple: bool = False,
    intervals: bool = False,
) -> FittedModel:
    """The final model of a complete run, or its simple one."""
    with database.reading() as connection:
        document = model_file(connection, run, simple, intervals)
    return model_from_document(document, f"run {run.id}", plugins)
