"""A run's equation with its units and cautions, read without NumPy or the model's plugin."""

from dataclasses import replace

from sqlalchemy import Connection

from automl_core.account.telling import load_account
from automl_core.core.problems import AutoMLError, remedy
from automl_core.core.recipe import Recipe
from automl_core.model.equation_table import EquationTable
from automl_core.store import models
from automl_core.store.models import load_model_document, load_recipe
from automl_core.store.runs import Run


def load_equation_table(
    connection: Connection, run: Run, simple: bool, shared: bool = False
) -> EquationTable | None:
    """The equation of the run's simple model, or of its final one, if it has one.

    Parameters
    ----------
    shared : bool
        Whether it is for a file that others may read, which names no level or term that only one
        or two rows have.
    """
    if (equation := models.load_equation(connection, run.id, simple)) is None:
        return None
    recipe, cautions = Recipe.load(load_recipe(connection, run.id)), []
    uses = load_account(connection, run, simple).uses
    if equation.terms and not any(use.shown for use in uses):
        tested = "was not shown to beat the baseline" if uses else "has no held-out estimate"
        ratios = f", and their {equation.link.ratio}s," * bool(equation.link.ratio)
        cautions.append(f"This model {tested}, so its coefficients{ratios} may be only noise.")
    if shared:
        from automl_core.model.shared import pruned, rare_values

        model = load_model_document(connection, run.id, simple)
        rare = rare_values(*pruned(model, recipe), run.setup.rows)
        terms = tuple(term for term in equation.terms if (term.feature, term.level) not in rare)
        if hidden := len(equation.terms) - len(terms):
            equation = replace(equation, terms=terms)
            cautions.append(f"Lines for what only one or two rows have are left out: {hidden:,}.")
    return EquationTable(equation, recipe, tuple(cautions))


def no_equation(connection: Connection, run: Run, simple: bool) -> AutoMLError:
    """Why that model has no equation, and the way to one that has."""
    model = load_model_document(connection, run.id, simple)
    if "failure" in model:
        return AutoMLError(model["failure"])
    names = ", ".join(dict.fromkeys(member["model"] for member in model["members"]))
    what = f"a blend of {names}" if len(model["members"]) > 1 else names
    way = remedy(
        "To search again with an additive model, such as l1_logistic or lasso", models=None
    )
    if len(model["members"]) == 1 and (step := model["members"][0]["preprocessor"]):
        what, way = f"{names} after {step['name']}", remedy("For none", preprocess="none")
    if not simple and models.load_equation(connection, run.id, simple=True):
        way = remedy("For its simple model, which has one", simple=True)
    return AutoMLError(f"The model of run {run.id} is {what}, which has no equation.", way)
