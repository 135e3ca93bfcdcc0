"""A run's equation with its units and cautions, read without NumPy or the model's plugin."""

from dataclasses import replace

from automl_core.account.telling import account_of
from automl_core.core.problems import AutoMLError, remedy
from automl_core.core.upgrade import rare_values
from automl_core.model.equation_table import EquationTable
from automl_core.store.models import load_model
from automl_core.store.stored import StoredRun


def equation_table(run: StoredRun, simple: bool, shared: bool = False) -> EquationTable | None:
    """The equation of the run's simple model, or of its final one, if it has one.

    One that is `shared` names no level or term that only one or two rows have.
    """
    if (equation := run.summary.equation(simple)) is None:
        return None
    uses, cautions = account_of(run.summary, simple).uses, []
    if equation.terms and not any(use.shown for use in uses):
        tested = "was not shown to beat the baseline" if uses else "has no held-out estimate"
        ratios = f", and their {equation.link.ratio}s," if equation.link.ratio else ""
        cautions.append(f"This model {tested}, so its coefficients{ratios} may be only noise.")
    if shared:
        rare = rare_in(run, simple)
        terms = tuple(term for term in equation.terms if (term.feature, term.level) not in rare)
        if hidden := len(equation.terms) - len(terms):
            equation = replace(equation, terms=terms)
            cautions.append(
                f"Lines for what only one or two rows have, or may have, are left out: {hidden:,}."
            )
    return EquationTable(equation, run.recipe, tuple(cautions))


def rare_in(run: StoredRun, simple: bool) -> set[tuple[str, str | None]]:
    """The (feature, level) of all that the model knows and that only one or two rows may have."""
    from automl_core.model.shared import pruned

    return rare_values(*pruned(run.read(load_model, simple), run.recipe), run.setup.rows)


def nearest_equation(run: StoredRun, simple: bool) -> tuple[EquationTable | None, str]:
    """That model's equation or else the simple model's, with "final" or "simple" to say which."""
    if not simple and (final := equation_table(run, simple=False)):
        return final, "final"
    return equation_table(run, simple=True), "simple"


def no_equation(run: StoredRun, simple: bool) -> AutoMLError:
    """Why that model has no equation, and the way to one that has."""
    model = run.read(load_model, simple)
    if "failure" in model:
        return AutoMLError(model["failure"])
    names = ", ".join(dict.fromkeys(member["model"] for member in model["members"]))
    what = f"a blend of {names}" if len(model["members"]) > 1 else names
    way = remedy("To search again with an additive model, such as an L1-penalised one", models=None)
    if len(model["members"]) == 1 and (step := model["members"][0]["preprocessor"]):
        what, way = f"{names} after {step['name']}", remedy("For none", preprocess="none")
    if not simple and run.summary.equation(simple=True):
        way = remedy("For its simple model, which has one", simple=True)
    return AutoMLError(f"The model of run {run.id} is {what}, which has no equation.", way)
