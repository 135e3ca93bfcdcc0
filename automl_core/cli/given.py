"""What the shared options of the running command stand for.

A command takes its own options as parameters, and asks here for the run, the model and the like.
"""

from __future__ import annotations

from contextlib import suppress
from typing import TYPE_CHECKING

from click import UsageError, get_current_context

from automl_core.cli.output import plugins_on_stderr
from automl_core.core.documents import from_document
from automl_core.core.options import ReadOptions
from automl_core.core.problems import AutoMLError
from automl_core.core.records import Workers

if TYPE_CHECKING:
    from automl_core.export.models import SavedModel
    from automl_core.plugin.registry import Registry
    from automl_core.store.stored import StoredRun


def run(argument: str = "name", complete: bool = True) -> StoredRun:
    from automl_core.store.stored import open_run

    values = get_current_context().params
    return open_run(values["db"], values[argument], complete)


def model() -> SavedModel:
    """The model of the run, or of the file, that the command names."""
    from automl_core.export.models import FileModel, RunModel
    from automl_core.model.fitted import read_model

    values = get_current_context().params
    if values["name"] == "last" or values["name"].isdecimal():
        return RunModel(run(), values["simple"], values["plugins"])
    if values["simple"]:
        raise UsageError("A file holds one model. Write the simple one with `export --simple`.")
    with plugins_on_stderr():
        return FileModel(read_model(values["name"], values["plugins"]))


def inputs() -> set[str | None]:
    """The files that no output may replace: those of this command, and of the database's runs."""
    from automl_core.store.database import open_database
    from automl_core.store.runs import stored_inputs

    values = get_current_context().params
    named = (*map(values.get, ("name", "data", "labels")), *values.get("plugins", ()))
    found: set[str | None] = {str(path) for path in named if path}
    with suppress(AutoMLError):  # a model's file needs no database
        found |= stored_inputs(open_database(values["db"]))
    return found


def registry() -> Registry:
    from automl_core.plugin.registry import Registry

    with plugins_on_stderr():
        return Registry.load(get_current_context().params["plugins"])


def workers() -> Workers:
    return from_document(Workers, get_current_context().params)


def read_options() -> ReadOptions:
    return from_document(ReadOptions, get_current_context().params)
