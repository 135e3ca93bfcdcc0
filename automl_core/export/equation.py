"""A run's equation, read without NumPy or the model's plugin."""

from sqlalchemy import Connection

from automl_core.core.equation import Formula
from automl_core.core.problems import AutoMLError, remedy
from automl_core.core.recipe import Recipe
from automl_core.model.equation_table import EquationTable, equation_table
from automl_core.store.models import load_model_document, load_recipe
from automl_core.store.runs import Run
from automl_core.store.trials import final_winners


def load_formula(connection: Connection, run: Run, simple: bool) -> Formula | None:
    """That of the run's simple model, or of its final one, if it has one."""
    if simple and not final_winners(connection, run.id, simple):
        return None
    return Formula.of(load_model_document(connection, run.id, simple))


def load_equation(connection: Connection, run: Run, simple: bool) -> EquationTable | None:
    if (formula := load_formula(connection, run, simple)) is None:
        return None
    return equation_table(formula, Recipe.load(load_recipe(connection, run.id)))


def no_equation(connection: Connection, run: Run, simple: bool) -> AutoMLError:
    """Why that model has no equation, and the way to one that has."""
    model = load_model_document(connection, run.id, simple)
    if "failure" in model:
        return AutoMLError(model["failure"])
    if "formula" not in model:
        return AutoMLError(
            f"Run {run.id} was stored by an earlier release, which kept no equation. Search again."
        )
    names = ", ".join(dict.fromkeys(member["model"] for member in model["members"]))
    what = f"a blend of {names}" if len(model["members"]) > 1 else names
    way = remedy(
        "To search again with an additive model, such as l1_logistic or lasso", models=None
    )
    if not simple and load_formula(connection, run, simple=True):
        way = remedy("For its simple model, which has one", simple=True)
    return AutoMLError(f"The model of run {run.id} is {what}, which has no equation.", way)
