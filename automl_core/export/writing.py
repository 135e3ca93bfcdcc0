"""Writing a model, or its run, in each form that it can be exported in."""

import json
from collections.abc import Collection, Sequence
from pathlib import Path

import numpy as np

from automl_core.account.documents import TRIAL_COLUMNS, trial_document
from automl_core.core.problems import AutoMLError
from automl_core.core.records import Progress, quiet
from automl_core.core.trials import HeldOut
from automl_core.export.languages import LANGUAGES
from automl_core.export.models import FileModel, RunModel, SavedModel
from automl_core.io.spreadsheet import to_csv
from automl_core.io.writing import write_files
from automl_core.store.trials import list_trials


def form_of(path: Path) -> str:
    """The form that a path's ending names."""
    forms = {"": "folder", ".json": "model", ".db": "optuna"}
    forms |= {language.suffix.lower(): name for name, language in LANGUAGES.items()}
    if (form := forms.get("" if path.is_dir() else path.suffix.lower())) is None:
        raise AutoMLError(
            f"Nothing is exported as {path.suffix}. Name a folder, or end the name with one of "
            f"{', '.join(filter(None, forms))}."
        )
    return form


def write_export(
    model: SavedModel,
    path: Path,
    form: str,
    with_rows: bool = False,
    inputs: Collection[str | None] = (),
    progress: Progress = quiet,
) -> list[Path]:
    """The files that it wrote, of which none is among the `inputs`.

    `form` is "folder", "model", "optuna" or a key of `LANGUAGES`.
    """
    if form in LANGUAGES:
        contents = {path: model.in_language(form, with_rows)}
    elif form == "model":
        contents = {path: json.dumps(model.model_json(with_rows)).encode()}
    elif isinstance(model, FileModel):
        raise AutoMLError("Without its run, a model is exported as .json or an equation.")
    elif form == "optuna":
        from automl_core.export.studies import optuna_file  # Optuna is slow to import

        if path.exists():  # it could hold someone's own studies
            raise AutoMLError(f"{path} exists already. Delete it, or give another name.")
        contents = {path: optuna_file(model.run, progress)}
    else:
        if path.is_file():
            raise AutoMLError(f"{path} is a file, and this export needs a folder.", option="output")
        trials = map(trial_document, model.run.read(list_trials, order="trial"))
        contents = {
            path / "model.json": json.dumps(model.model_json(with_rows)).encode(),
            path / "trials.csv": to_csv(TRIAL_COLUMNS, map(dict.values, trials)).encode(),
            path / "held_out.csv": to_csv(*held_out_table(model)).encode(),
        }
        path.mkdir(parents=True, exist_ok=True)
    write_files(contents, inputs)
    return list(contents)


def held_out_table(model: RunModel) -> tuple[list[str], list[list[object]]]:
    """The header, and a line for each held-out prediction, with any cut-off that its fold had."""
    labels, choices = list(model.run.setup.classes), model.run.choices(model.simple)
    header = ["outer_repeat", "outer_fold", "row", "actual", "prediction"]
    header += ["event"] if model.run.setup.settings.horizon else [f"p_{name}" for name in labels]
    if any(choice.held_out and choice.held_out.info.weights is not None for choice in choices):
        header.append("weight")
    if any(choice.threshold is not None for choice in choices):
        header.append("cut_off")
    lines = []
    for choice in choices:
        if fold := choice.held_out:
            cut_off = [choice.threshold] if "cut_off" in header else []
            rows = zip(*(column.tolist() for column in _columns(fold, labels)), strict=True)
            lines += [[fold.repeat, fold.fold, *row, *cut_off] for row in rows]
    return header, lines


def _columns(fold: HeldOut, labels: Sequence[str]) -> list[np.ndarray]:
    """Those of `held_out_table`, from `row` to `weight`."""
    answers = [fold.actual, fold.predicted]
    if fold.actual.dtype.names:
        answers = [fold.actual["time"], fold.predicted, fold.actual["event"].astype(int)]
    elif fold.probabilities is not None:
        answers = [*np.array(labels, object)[np.array(answers)], *fold.probabilities.T]
    weights = [] if fold.info.weights is None else [fold.info.weights]
    return [fold.rows + 1, *answers, *weights]
