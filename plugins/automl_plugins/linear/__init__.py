"""Logistic, least-squares and Cox regression: each with either penalty, on any basis."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from optuna.distributions import FloatDistribution, IntDistribution

from automl_core.plugin import Model, ParameterPath, Shape
from automl_plugins import costs
from automl_plugins.linear.bases import Basis, Laplace, Polynomial, Radial
from automl_plugins.linear.cox import Cox
from automl_plugins.linear.estimators import LeastSquares, Logistic, Penalised, Solver
from automl_plugins.linear.l1 import l1_path
from automl_plugins.linear.l2 import l2_path

# Columns are standardised, so one grid serves every table. Its far end suits TF-IDF and spectra.
L1 = (0.5, 0.2, 0.1, 0.05, 0.02, 0.01, 3e-3, 1e-3, 3e-4, 1e-4, 3e-5, 1e-5)
L2 = (100.0, 10.0, 3.0, 1.0, 0.3, 0.1, 0.03, 0.01, 3e-3, 1e-3, 3e-4, 1e-4, 3e-5, 1e-5, 1e-6, 1e-7)
KERNEL_SCALE = 0.1  # a row has length 1 on such a basis, so larger values of λ leave nothing


def _suits_kernel(shape: Shape) -> bool:
    """With far more columns than rows, all distances are alike. With very many rows or classes,
    the landmarks are too few to compete.
    """
    return shape.features <= 2 * shape.rows and shape.rows <= 30_000 and shape.classes <= 30


def _family(
    name: str, summary: str, kind: type[Penalised], solver: Solver, complexity: int
) -> list[Model]:
    """The plain model, then the same on each basis."""
    grid = L1 if solver is l1_path else L2

    def on(basis: Callable[[Mapping[str, Any]], Basis | None], grid: tuple[float, ...]) -> Model:
        def build(params: Mapping[str, Any]) -> Penalised:
            return kind(solver, params["lambda"], grid, basis(params))

        path, cost = ParameterPath("lambda", grid), costs.l1 if solver is l1_path else costs.l2
        return Model(name=name, build=build, path=path, tasks=(kind.task,), starts=({},), cost=cost)

    def on_kernel(suffix: str, word: str, basis: Callable[[float, int], Basis]) -> Model:
        weaker = tuple(value for value in grid if value <= KERNEL_SCALE)
        return replace(
            on(lambda params: basis(params["width"], params["landmarks"]), weaker),
            name=f"{name}_{suffix}",
            summary=f"{name} on a {word} basis",
            space={"width": FloatDistribution(0.7, 5.7, log=True)},
            options={"landmarks": costs.LANDMARKS},
            cost=costs.kernel,
            default=lambda shape: solver is l2_path and _suits_kernel(shape),
            complexity=7,
        )

    def suits_polynomial(shape: Shape) -> bool:
        return (
            solver is l2_path
            and kind is LeastSquares
            and shape.features <= 30
            and shape.rows < 30_000
        )

    return [
        replace(on(lambda params: None, grid), summary=summary, sparse=True, complexity=complexity),
        replace(
            on(lambda params: Polynomial(params["degree"]), grid),
            name=f"{name}_poly",
            summary=f"{name} on a polynomial basis",
            space={"degree": IntDistribution(1, 6, log=True)},
            default=suits_polynomial,
            cost=costs.polynomial,
            complexity=6,
        ),
        on_kernel("rbf", "radial", Radial),
        on_kernel("laplace", "Laplace", Laplace),
    ]


def _elastic_net(name: str, summary: str, kind: type[Penalised]) -> Model:
    """Of correlated columns, as genes are, an L1 penalty keeps one and this keeps the group."""

    def build(params: Mapping[str, Any]) -> Penalised:
        return kind(partial(l1_path, l2_ratio=params["l2_ratio"]), params["lambda"], L1, None)

    return Model(
        name=name,
        summary=f"{summary}, L1 and L2 penalties",
        build=build,
        space={"l2_ratio": FloatDistribution(0.5, 8.0, log=True)},
        path=ParameterPath("lambda", L1),
        tasks=(kind.task,),
        sparse=True,
        starts=({},),
        cost=costs.l1,
        default=lambda shape: shape.features > shape.rows and not shape.sparse,
        complexity=4,
    )


MODELS = [
    *_family("l2_logistic", "Logistic regression, L2 penalty", Logistic, l2_path, 3),
    *_family("l1_logistic", "Logistic regression, L1 penalty", Logistic, l1_path, 4),
    *_family("ridge", "Least squares, L2 penalty", LeastSquares, l2_path, 3),
    *_family("lasso", "Least squares, L1 penalty", LeastSquares, l1_path, 4),
    _elastic_net("elastic_net_logistic", "Logistic regression", Logistic),
    _elastic_net("elastic_net", "Least squares", LeastSquares),
    *_family("l2_cox", "Cox regression, L2 penalty", Cox, l2_path, 3),
    *_family("l1_cox", "Cox regression, L1 penalty", Cox, l1_path, 4),
    _elastic_net("elastic_net_cox", "Cox regression", Cox),
]
