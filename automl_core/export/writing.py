"""Writing a run in each form that it can be exported in."""

from pathlib import Path

from automl_core.core.problems import AutoMLError
from automl_core.core.records import Progress
from automl_core.export.files import export_files, model_json
from automl_core.export.languages import LANGUAGES, export_as
from automl_core.io.writing import write_files
from automl_core.store.database import Database
from automl_core.store.inputs import stored_inputs
from automl_core.store.runs import Run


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
    database: Database,
    run: Run,
    path: Path,
    form: str,
    simple: bool = False,
    with_rows: bool = False,
    progress: Progress = lambda *_: None,
) -> list[Path]:
    """The files that it wrote. `form` is "folder", "model", "optuna" or a key of `LANGUAGES`."""
    if form == "folder":
        if path.is_file():
            raise AutoMLError(f"{path} is a file, and this export needs a folder.", option="output")
        files = export_files(database, run, simple, with_rows)
        contents = {path / name: content for name, content in files.items()}
        path.mkdir(parents=True, exist_ok=True)
    elif form == "optuna":
        from automl_core.export.studies import optuna_file  # Optuna is slow to import

        if path.exists():  # it could hold someone's own studies
            raise AutoMLError(f"{path} exists already. Delete it, or give another name.")
        contents = {path: optuna_file(database, run, progress)}
    elif form == "model":
        contents = {path: model_json(database, run, simple, with_rows)}
    else:
        contents = {path: export_as(database, run, form, simple, with_rows)}
    write_files(contents, stored_inputs(database))
    return list(contents)
