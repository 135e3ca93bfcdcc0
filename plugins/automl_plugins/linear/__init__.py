"""Logistic, least-squares, Poisson and Cox regression, with each penalty and on each basis."""

from dataclasses import replace
from functools import partial
from typing import Any

from optuna.distributions import FloatDistribution, IntDistribution

from automl_core.plugin import Model, ParameterPath
from automl_plugins import costs, defaults
from automl_plugins.base import built_in_model
from automl_plugins.linear.bases import Basis, Laplace, Polynomial, Radial
from automl_plugins.linear.estimators import LeastSquares, Linear, LogLink

# Columns are standardised, so one grid serves every table. Its far end suits TF-IDF and spectra.
L1 = (0.5, 0.2, 0.1, 0.05, 0.02, 0.01, 3e-3, 1e-3, 3e-4, 1e-4, 3e-5, 1e-5)
L2 = (100.0, 10.0, 3.0, 1.0, 0.3, 0.1, 0.03, 0.01, 3e-3, 1e-3, 3e-4, 1e-4, 3e-5, 1e-5, 1e-6, 1e-7)
KERNEL_L2 = L2[5:]  # a row has length 1 on a kernel's basis, so larger values of λ leave nothing


def _linear(kind: type[Linear], task: Any, name: str, prose: str, **how: Any) -> Model:
    """Return the fields that all share. `how` gives the estimator its penalty, grid and basis."""
    return built_in_model(
        name=name,
        summary=prose[0].upper() + prose[1:],
        prose=prose,
        build=partial(kind, task=task, **how),
        path=ParameterPath("lambda", how["grid"]) if how else None,
        tasks=(task,),
        amounts=kind is LogLink,
        complexity=3,
    )


def _l1(kind: type[Linear], task: str, name: str, prose: str) -> Model:
    model = _linear(kind, task, name, prose, penalty="l1", grid=L1)
    return replace(model, sparse=True, cost=costs.l1, complexity=4)


def _prespecified(kind: type[Linear], task: str, name: str, prose: str) -> Model:
    """It declares no cost, so it is never fitted to a sample."""
    model = _linear(kind, task, name, prose)
    summary = f"{model.summary} of every column, with intervals"
    return replace(model, summary=summary, default=False, prespecified=True)


def _on_splines(l1: Model) -> Model:
    return replace(
        l1,
        name=f"{l1.name}_spline",
        summary=f"{l1.name} with a curve for each number",
        prose=f"{l1.prose} with restricted cubic splines",
        input="splines",
        sparse=False,
        default=lambda shape: defaults.splines(shape) and l1.is_default(shape),
        cost=lambda shape: 2 * costs.l1(shape),
        complexity=l1.complexity + 1,
    )


def _family(kind: type[Linear], task: str, **prose: str) -> list[Model]:
    """Return one task's models. `prose` names the L2, L1, elastic-net and unpenalised ones."""
    (l2_name, l2_prose), l1, net, plain = prose.items()

    def on_basis(basis: type[Basis], suffix: str, word: str, grid: tuple[float, ...]) -> Model:
        name, words = f"{l2_name}_{suffix}", f"on {word} features"
        how = {"penalty": "l2", "grid": grid, "basis": basis}
        model = _linear(kind, task, name, f"{l2_prose} {words}", **how)
        return replace(model, summary=f"{l2_name} {words}")

    def on_kernel(basis: type[Basis], suffix: str, word: str) -> Model:
        return replace(
            on_basis(basis, suffix, word, KERNEL_L2),
            space={"width": FloatDistribution(0.7, 5.7, log=True)},
            options={"landmarks": costs.LANDMARKS},
            cost=costs.kernel,
            complexity=7,
            keeps_rows=True,
        )

    l2 = _linear(kind, task, l2_name, l2_prose, penalty="l2", grid=L2)
    return [
        replace(l2, sparse=True, cost=costs.l2),
        replace(
            on_basis(Polynomial, "poly", "polynomial", L2),
            space={"degree": IntDistribution(1, 6, log=True)},
            cost=costs.polynomial,
            default=defaults.polynomial_basis,
            complexity=6,
        ),
        replace(on_kernel(Radial, "rbf", "Gaussian-kernel"), default=defaults.radial_basis),
        replace(on_kernel(Laplace, "laplace", "Laplace-kernel"), default=defaults.laplace_basis),
        _l1(kind, task, *l1),
        replace(
            _l1(kind, task, *net),
            space={"l2_ratio": FloatDistribution(0.5, 8.0, log=True)},
            default=defaults.elastic_net,
        ),
        _on_splines(_l1(kind, task, *l1)),
        _prespecified(kind, task, *plain),
    ]


_L1_POISSON = replace(
    _l1(LogLink, "regression", "l1_poisson", "L1-penalised regression with a log link"),
    default=lambda shape: not shape.sparse,
    complexity=5,
)

MODELS = [
    *_family(
        Linear,
        "classification",
        l2_logistic="L2-penalised logistic regression",
        l1_logistic="L1-penalised logistic regression",
        elastic_net_logistic="elastic-net logistic regression",
        logistic="logistic regression",
    ),
    *_family(
        LeastSquares,
        "regression",
        ridge="ridge regression",
        lasso="lasso regression",
        elastic_net="elastic-net regression",
        least_squares="least-squares regression",
    ),
    _L1_POISSON,
    _on_splines(_L1_POISSON),
    _prespecified(LogLink, "regression", "poisson", "quasi-Poisson regression"),
    *_family(
        Linear,
        "survival",
        l2_cox="L2-penalised Cox regression",
        l1_cox="L1-penalised Cox regression",
        elastic_net_cox="elastic-net Cox regression",
        cox="Cox regression",
    ),
]
