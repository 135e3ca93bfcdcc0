"""Logistic, least-squares and Cox regression, with each penalty and on each basis."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from optuna.distributions import FloatDistribution, IntDistribution

from automl_core.plugin import Model, ParameterPath, Params
from automl_plugins import costs, defaults, missing
from automl_plugins.linear.bases import Basis, Laplace, Polynomial, Radial
from automl_plugins.linear.cox import Cox
from automl_plugins.linear.estimators import LeastSquares, Linear, Logistic, Solver
from automl_plugins.linear.l1 import l1_path
from automl_plugins.linear.l2 import l2_path

# Columns are standardised, so one grid serves every table. Its far end suits TF-IDF and spectra.
L1 = (0.5, 0.2, 0.1, 0.05, 0.02, 0.01, 3e-3, 1e-3, 3e-4, 1e-4, 3e-5, 1e-5)
L2 = (100.0, 10.0, 3.0, 1.0, 0.3, 0.1, 0.03, 0.01, 3e-3, 1e-3, 3e-4, 1e-4, 3e-5, 1e-5, 1e-6, 1e-7)
KERNEL_L2 = L2[5:]  # a row has length 1 on a kernel's basis, so larger values of λ leave nothing


def _family(kind: type[Linear], method: str, prose: dict[str, str]) -> list[Model]:
    """Return one task's models. `prose` has the names of the L2, L1 and elastic-net ones."""
    l2_name, l1_name, net_name = prose

    def penalised(
        name: str,
        penalty: str,
        grid: tuple[float, ...],
        solver: Callable[..., Solver],
        basis: Callable[..., Basis | None] = lambda params: None,
    ) -> Model:
        def build(params: Params) -> Linear:
            return kind(solver(params), float(params["lambda"] or 0), grid, basis(params))

        return Model(
            name=name,
            summary=f"{method}, {penalty}",
            prose=prose[name],
            build=build,
            path=ParameterPath("lambda", grid),
            tasks=(kind.task,),
            sparse=True,
            weighted=True,
            starts=({},),
            cost=costs.l1,
            complexity=4,
            keeps_rows=False,
            missing_cells=missing.IMPUTED,
        )

    def on_basis(
        suffix: str, word: str, grid: tuple[float, ...], basis: Callable[..., Basis]
    ) -> Model:
        return replace(
            penalised(l2_name, "", grid, lambda params: l2_path, basis),
            name=f"{l2_name}_{suffix}",
            summary=f"{l2_name} on {word} features",
            prose=f"{prose[l2_name]} on {word} features",
            sparse=False,
        )

    def on_kernel(suffix: str, word: str, basis: Callable[[float, int], Basis]) -> Model:
        return replace(
            on_basis(suffix, word, KERNEL_L2, lambda p: basis(p["width"], p["landmarks"])),
            space={"width": FloatDistribution(0.7, 5.7, log=True)},
            options={"landmarks": costs.LANDMARKS},
            cost=costs.kernel,
            complexity=7,
            keeps_rows=True,
        )

    l2 = penalised(l2_name, "L2 penalty", L2, lambda params: l2_path)
    return [
        replace(l2, cost=costs.l2, complexity=3),
        replace(
            on_basis("poly", "polynomial", L2, lambda params: Polynomial(params["degree"])),
            space={"degree": IntDistribution(1, 6, log=True)},
            cost=costs.polynomial,
            default=defaults.polynomial_basis,
            complexity=6,
        ),
        replace(on_kernel("rbf", "Gaussian-kernel", Radial), default=defaults.radial_basis),
        replace(on_kernel("laplace", "Laplace-kernel", Laplace), default=defaults.laplace_basis),
        penalised(l1_name, "L1 penalty", L1, lambda params: l1_path),
        # Of correlated columns, as genes are, an L1 penalty keeps one and this keeps the group.
        replace(
            penalised(
                net_name,
                "L1 and L2 penalties",
                L1,
                lambda params: partial(l1_path, l2_ratio=params["l2_ratio"]),
            ),
            space={"l2_ratio": FloatDistribution(0.5, 8.0, log=True)},
            default=lambda shape: shape.features > shape.rows and not shape.sparse,
        ),
    ]


MODELS = [
    *_family(
        Logistic,
        "Logistic regression",
        {
            "l2_logistic": "L2-penalised logistic regression",
            "l1_logistic": "L1-penalised logistic regression",
            "elastic_net_logistic": "elastic-net logistic regression",
        },
    ),
    *_family(
        LeastSquares,
        "Least squares",
        {
            "ridge": "ridge regression",
            "lasso": "lasso regression",
            "elastic_net": "elastic-net regression",
        },
    ),
    *_family(
        Cox,
        "Cox regression",
        {
            "l2_cox": "L2-penalised Cox regression",
            "l1_cox": "L1-penalised Cox regression",
            "elastic_net_cox": "elastic-net Cox regression",
        },
    ),
]
