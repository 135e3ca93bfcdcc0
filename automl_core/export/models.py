"""A model that a run holds, or that a file does. Both kinds answer the same questions."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TypeAlias

from automl_core.account.account import Account
from automl_core.account.documents import validation_document
from automl_core.account.telling import account_of
from automl_core.core.documents import to_document
from automl_core.core.equation import Equation
from automl_core.core.problems import AutoMLError, Problem, remedy
from automl_core.core.recipe import Recipe
from automl_core.core.records import Document
from automl_core.core.trials import held_out_of
from automl_core.core.upgrade import rare_values
from automl_core.export.equation import nearest_equation, no_equation
from automl_core.export.languages import document_as
from automl_core.model.equation_table import EquationTable
from automl_core.model.fitted import FORMAT, FORMAT_VERSION, FittedModel, model_from_document
from automl_core.model.intervals import Conformal
from automl_core.model.shared import pruned, without_unused_names
from automl_core.store.models import load_model
from automl_core.store.stored import StoredRun
from automl_core.tasks import task_of

_WITH_ROWS = remedy("To write it, and then guard it as you do the data", with_rows=True)


@dataclass(frozen=True, eq=False)
class RunModel:
    """The final model of a complete run, or its simple one."""

    run: StoredRun
    simple: bool = False
    plugins: tuple[object, ...] = ()

    @property
    def account(self) -> Account:
        return account_of(self.run.summary, self.simple)

    @property
    def equation(self) -> tuple[EquationTable | None, str]:
        return nearest_equation(self.run, self.simple)

    @property
    def validation(self) -> Document:
        """How the run scored it."""
        summary = self.run.summary
        outcome = summary.simple_outcome if self.simple else summary.outcome
        return validation_document(self.run.setup, outcome.estimates if outcome else {})

    @cached_property
    def rows_held(self) -> Problem | None:
        """Why its model.json would give training rows away, if it would."""
        problem = self._rare_values_held()
        members = self._document["model"]["members"]
        if keeping := dict.fromkeys(each["model"] for each in members if each["keeps_rows"]):
            message = (
                f"The model keeps training rows, in {', '.join(keeping)}, and their values could "
                "be read back from model.json."
            )
            problem = Problem.stop("training_rows", message, _WITH_ROWS)
        has_other = self.run.summary.simple and not self.simple
        if problem and has_other and not replace(self, simple=True).rows_held:
            instead = remedy("For the simple model, which keeps none", simple=True)
            return replace(problem, remedies=(*problem.remedies, instead))
        return problem

    def load(self, intervals: bool = False) -> FittedModel:
        """The model, ready to predict. Its `intervals` cost a reading of every held-out row."""
        document = self._document | {"intervals": self._intervals() if intervals else None}
        paths = self.run.setup.plugin_files
        return model_from_document(document, f"run {self.run.id}", self.plugins, paths)

    def model_json(self, with_rows: bool) -> Document:
        """Its model.json, which holds nothing of the columns that the model does not use."""
        _refuse(self.rows_held, unless=with_rows)
        document = self._document
        recipe = without_unused_names(Recipe.load(document["recipe"]), document["model"])
        return document | {"recipe": recipe.dump(), "intervals": self._intervals()}

    def in_language(self, language: str, with_rows: bool = False) -> bytes:
        """Its equation as a file. `with_rows` lets that name a level of only one or two rows."""
        if Equation.of(self._document["model"]) is None:
            raise no_equation(self.run, self.simple)
        setup = self.run.setup
        title = (
            f"The {'simple' if self.simple else 'final'} model of automl run {self.run.id}, "
            f"fitted to {setup.rows:,} rows with the target '{setup.target}'."
        )
        content = document_as(self._document, language, title)
        _refuse(self._rare_values_held(), unless=with_rows)
        return content

    @cached_property
    def _document(self) -> Document:
        model = self.run.read(load_model, self.simple)
        if "failure" in model:
            raise AutoMLError(model["failure"])
        model, recipe = pruned(model, self.run.recipe)
        return {
            "format": FORMAT,
            "format_version": FORMAT_VERSION,
            "versions": dict(self.run.setup.versions),
            "recipe": recipe.dump(),
            "model": model,
            "validation": self.validation,
            "account": self.account.dump(),
        }

    def _intervals(self) -> Document | None:
        setup = self.run.setup
        task = task_of(setup.task, setup.classes, setup.settings)
        found = Conformal.fit(held_out_of(self.run.choices(self.simple)), task)
        return to_document(found) if found else None

    def _rare_values_held(self) -> Problem | None:
        recipe = Recipe.load(self._document["recipe"])
        rare = rare_values(self._document["model"], recipe, self.run.setup.rows)
        message = (
            "The model knows levels or terms that only one or two training rows have, or whose "
            f"rows were not counted ({len(rare):,} of them), and the file would name them. A new "
            "search would leave out the rare ones."
        )
        return Problem.stop("rare_values", message, _WITH_ROWS) if rare else None


@dataclass(frozen=True, eq=False)
class FileModel:
    """A model without its run: one from a model.json, or one that was just recalibrated."""

    fitted: FittedModel
    simple: bool = False
    rows_held: Problem | None = None
    run: None = None

    @property
    def account(self) -> Account | None:
        return Account.load(self.fitted.account) if self.fitted.account else None

    @property
    def equation(self) -> tuple[EquationTable | None, str]:
        equation = self.fitted.equation
        table = EquationTable(equation, self.fitted.recipe) if equation else None
        return table, "simple" if self.simple else "final"

    def load(self, intervals: bool = False) -> FittedModel:
        return self.fitted

    def model_json(self, with_rows: bool) -> Document:
        _refuse(self.rows_held, unless=with_rows)
        return self.fitted.document

    def in_language(self, language: str, with_rows: bool = False) -> bytes:
        content = document_as(self.fitted.document, language, "A model of automl.")
        if self.rows_held and self.rows_held.code == "rare_values":  # an equation holds no rows
            _refuse(self.rows_held, unless=with_rows)
        return content


SavedModel: TypeAlias = RunModel | FileModel


def _refuse(problem: Problem | None, unless: bool) -> None:
    if problem and not unless:
        raise AutoMLError([problem])
