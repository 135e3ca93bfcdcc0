"""A run as files that stand without the database."""

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from sqlalchemy import Connection

from automl_core.account.account import Account
from automl_core.account.documents import TRIAL_COLUMNS, trial_document, validation_document
from automl_core.account.telling import load_account
from automl_core.core.problems import AutoMLError, Problem, remedy
from automl_core.core.recipe import Recipe
from automl_core.core.records import Document
from automl_core.core.trials import Choice, HeldOut, held_out_of
from automl_core.io.spreadsheet import to_csv
from automl_core.model.fitted import FORMAT, FORMAT_VERSION, FittedModel, model_from_document
from automl_core.model.intervals import Conformal
from automl_core.model.shared import pruned, rare_values, without_unused_names
from automl_core.store.database import Database
from automl_core.store.models import load_model_document, load_recipe
from automl_core.store.runs import Run
from automl_core.store.searches import load_searches
from automl_core.store.summary import load_estimates
from automl_core.store.trials import final_winners, list_trials
from automl_core.tasks import task_of

_WITH_ROWS = remedy("To write it, and then guard it as you do the data", with_rows=True)


def export_files(
    database: Database, run: Run, simple: bool = False, with_rows: bool = False
) -> dict[str, bytes]:
    """The content of each file of a complete run, by name. The options are `model_json`'s."""
    model = model_json(database, run, simple, with_rows)
    with database.reading() as connection:
        trials = map(trial_document, list_trials(connection, run.id, order="trial"))
        held_out = held_out_table(connection, run, simple)
    return {
        "model.json": model,
        "trials.csv": to_csv(TRIAL_COLUMNS, (trial.values() for trial in trials)).encode(),
        "held_out.csv": to_csv(*held_out).encode(),
    }


def model_json(
    database: Database, run: Run, simple: bool = False, with_rows: bool = False
) -> bytes:
    """A complete run's model.json, which holds nothing of the columns that the model does not use.

    Parameters
    ----------
    simple : bool
        Whether to take the run's simple model.
    with_rows : bool
        Whether it may hold training rows. If it would without leave, that is an `AutoMLError`.
    """
    if not with_rows and (problem := rows_held(database, run, simple)):
        raise AutoMLError([problem])
    with database.reading() as connection:
        document = model_document(connection, run, simple, intervals=True)
    recipe = without_unused_names(Recipe.load(document["recipe"]), document["model"])
    return json.dumps(document | {"recipe": recipe.dump()}).encode()


def rows_held(database: Database, run: Run, simple: bool = False) -> Problem | None:
    """Why the run's model.json would give training rows away, if it would."""
    with database.reading() as connection:
        document = model_document(connection, run, simple)
        other = not simple and final_winners(connection, run.id, simple=True)
    keeping = [each["model"] for each in document["model"]["members"] if each["keeps_rows"]]
    problem = rare_values_held(document, run)
    if keeping:
        message = (
            f"The model keeps training rows, in {', '.join(dict.fromkeys(keeping))}, and their "
            "values could be read back from model.json."
        )
        problem = Problem.stop("training_rows", message, _WITH_ROWS)
    if problem and other and not rows_held(database, run, simple=True):
        instead = remedy("For the simple model, which keeps none", simple=True)
        return replace(problem, remedies=(*problem.remedies, instead))
    return problem


def rare_values_held(document: Document, run: Run) -> Problem | None:
    """Why a `model_document` could point to single training rows by name, if it could."""
    rare = rare_values(document["model"], Recipe.load(document["recipe"]), run.setup.rows)
    message = (
        f"The model knows levels or terms that only one or two training rows have ({len(rare):,} "
        "of them), and the file would name them. A new search would leave them out."
    )
    return Problem.stop("training_rows", message, _WITH_ROWS) if rare else None


def caveats_of(account: Document | None) -> list[str]:
    """What to say wherever a model's answers appear, such as its cut-off and what that achieved."""
    return Account.load(account).caveats if account else []


def held_out_table(
    connection: Connection, run: Run, simple: bool
) -> tuple[list[str], list[list[object]]]:
    """The header, and a line for each held-out prediction, with any cut-off that its fold had."""
    labels, models = list(run.setup.classes), chosen_models(connection, run, simple)
    header = ["outer_repeat", "outer_fold", "row", "actual", "prediction"]
    header += ["event"] if run.setup.settings.horizon else [f"p_{label}" for label in labels]
    cut = any(model.threshold is not None for model in models)
    weighted = any(fold.info.weights is not None for fold in held_out_of(models))
    lines = [
        [*line, *[model.threshold] * cut]
        for model in models
        if model.held_out
        for line in _held_out_rows(model.held_out, labels)
    ]
    return header + ["weight"] * weighted + ["cut_off"] * cut, lines


def model_document(
    connection: Connection, run: Run, simple: bool = False, intervals: bool = False
) -> Document:
    """What model.json holds. Its `intervals` cost a reading of every held-out prediction."""
    model = load_model_document(connection, run.id, simple)
    if "failure" in model:
        raise AutoMLError(model["failure"])
    model, recipe = pruned(model, Recipe.load(load_recipe(connection, run.id)))
    return {
        "format": FORMAT,
        "format_version": FORMAT_VERSION,
        "versions": dict(run.setup.versions),
        "recipe": recipe.dump(),
        "model": model,
        "validation": validation_document(run.setup, load_estimates(connection, run.id, simple)),
        "account": load_account(connection, run, simple).dump(),
        "intervals": _intervals(connection, run, simple) if intervals else None,
    }


def chosen_models(connection: Connection, run: Run, simple: bool) -> list[Choice]:
    """The final or the simple model of each search that has one."""
    found = (
        search.simple if simple else search.choice for search in load_searches(connection, run)
    )
    return list(filter(None, found))


def _intervals(connection: Connection, run: Run, simple: bool) -> Document | None:
    task = task_of(run.setup.task, run.setup.classes, run.setup.settings)
    found = Conformal.fit(held_out_of(chosen_models(connection, run, simple)), task)
    return found.dump() if found else None


def _held_out_rows(fold: HeldOut, labels: Sequence[str]) -> Iterator[list[object]]:
    for i, row in enumerate(fold.rows.tolist()):
        actual, predicted = fold.actual[i].item(), fold.predicted[i].item()
        answers = [actual, predicted]
        if fold.actual.dtype.names:
            answers = [actual[1], predicted, int(actual[0])]
        elif fold.probabilities is not None:
            answers = [labels[actual], labels[predicted], *fold.probabilities[i].tolist()]
        weight = [] if fold.info.weights is None else [fold.info.weights[i].item()]
        yield [fold.repeat, fold.fold, row + 1, *answers, *weight]


def model_of_run(
    database: Database,
    run: Run,
    plugins: Iterable[object] = (),
    simple: bool = False,
    intervals: bool = False,
) -> FittedModel:
    """The final model of a complete run, or its simple one."""
    with database.reading() as connection:
        document = model_document(connection, run, simple, intervals)
    return model_from_document(document, f"run {run.id}", plugins, run.setup.plugin_files)
