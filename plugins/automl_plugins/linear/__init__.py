"""Logistic, least-squares, Poisson and Cox regression, with each penalty and on each basis."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from optuna.distributions import FloatDistribution, IntDistribution

from automl_core.plugin import Model, ParameterPath, Params, Shape
from automl_plugins import costs, defaults, missing
from automl_plugins.linear.bases import Basis, Laplace, Polynomial, Radial
from automl_plugins.linear.cox import Cox
from automl_plugins.linear.estimators import LeastSquares, Linear, Logistic, LogLink, Solver
from automl_plugins.linear.l1 import l1_path
from automl_plugins.linear.l2 import l2_path
from automl_plugins.linear.unpenalised import unpenalised_path

# Columns are standardised, so one grid serves every table. Its far end suits TF-IDF and spectra.
L1 = (0.5, 0.2, 0.1, 0.05, 0.02, 0.01, 3e-3, 1e-3, 3e-4, 1e-4, 3e-5, 1e-5)
L2 = (100.0, 10.0, 3.0, 1.0, 0.3, 0.1, 0.03, 0.01, 3e-3, 1e-3, 3e-4, 1e-4, 3e-5, 1e-5, 1e-6, 1e-7)
KERNEL_L2 = L2[5:]  # a row has length 1 on a kernel's basis, so larger values of λ leave nothing
SPLINE_ROWS, SPLINE_COLUMNS = 200, 50  # the fewest, and the most, that splines are searched on
SPLINE_CELLS = 1_000_000  # of numbers, at most: splines make four times as many


def _penalised(
    kind: type[Linear],
    name: str,
    prose: str,
    grid: tuple[float, ...] = L1,
    solver: Callable[[Params], Solver] = lambda params: l1_path,
    basis: Callable[[Params], Basis | None] = lambda params: None,
) -> Model:
    return Model(
        name=name,
        summary=prose[0].upper() + prose[1:],
        prose=prose,
        build=lambda params: kind(
            solver(params), float(params["lambda"] or 0), grid, basis(params)
        ),
        path=ParameterPath("lambda", grid),
        tasks=(kind.task,),
        sparse=True,
        weighted=True,
        amounts=kind is LogLink,
        starts=({},),
        cost=costs.l1,
        complexity=4,
        keeps_rows=False,
        missing_cells=missing.IMPUTED,
    )


def _prespecified(kind: type[Linear], name: str, prose: str) -> Model:
    return replace(
        _penalised(kind, name, prose),
        summary=f"{prose[0].upper()}{prose[1:]} of every column, with intervals",
        build=lambda params: kind(unpenalised_path),
        path=None,
        sparse=False,
        default=False,
        cost=None,  # so it is never fitted to a sample
        complexity=3,
        prespecified=True,
    )


def _on_splines(l1: Model) -> Model:
    def suits(shape: Shape) -> bool:
        """Return whether there are rows enough to tell a curve from a line."""
        enough = shape.rows >= max(SPLINE_ROWS, 10 * shape.numeric, 50 * shape.classes)
        affordable = shape.numeric <= min(SPLINE_COLUMNS, SPLINE_CELLS / shape.rows)
        return enough and affordable and shape.numeric > 0 and l1.is_default(shape)

    return replace(
        l1,
        name=f"{l1.name}_spline",
        summary=f"{l1.name} with a curve for each number",
        prose=f"{l1.prose} with restricted cubic splines",
        input="splines",
        sparse=False,
        default=suits,
        cost=lambda shape: 2 * costs.l1(shape),
        complexity=5,
    )


def _family(kind: type[Linear], prose: dict[str, str]) -> list[Model]:
    """Return one task's models. `prose` names the L2, L1, elastic-net and unpenalised ones."""
    l2, l1, net, plain = prose.items()

    def on_basis(
        suffix: str, word: str, grid: tuple[float, ...], basis: Callable[[Params], Basis]
    ) -> Model:
        name, words = f"{l2[0]}_{suffix}", f"on {word} features"
        model = _penalised(kind, name, f"{l2[1]} {words}", grid, lambda params: l2_path, basis)
        return replace(model, summary=f"{l2[0]} {words}", sparse=False)

    def on_kernel(suffix: str, word: str, basis: Callable[..., Basis]) -> Model:
        return replace(
            on_basis(suffix, word, KERNEL_L2, lambda p: basis(p["width"], p["landmarks"])),
            space={"width": FloatDistribution(0.7, 5.7, log=True)},
            options={"landmarks": costs.LANDMARKS},
            cost=costs.kernel,
            complexity=7,
            keeps_rows=True,
        )

    return [
        replace(_penalised(kind, *l2, L2, lambda params: l2_path), cost=costs.l2, complexity=3),
        replace(
            on_basis("poly", "polynomial", L2, lambda p: Polynomial(int(p["degree"] or 1))),
            space={"degree": IntDistribution(1, 6, log=True)},
            cost=costs.polynomial,
            default=defaults.polynomial_basis,
            complexity=6,
        ),
        replace(on_kernel("rbf", "Gaussian-kernel", Radial), default=defaults.radial_basis),
        replace(on_kernel("laplace", "Laplace-kernel", Laplace), default=defaults.laplace_basis),
        _penalised(kind, *l1),
        # Of correlated columns, as genes are, an L1 penalty keeps one and this keeps the group.
        replace(
            _penalised(
                kind, *net, L1, lambda p: partial(l1_path, l2_ratio=float(p["l2_ratio"] or 0))
            ),
            space={"l2_ratio": FloatDistribution(0.5, 8.0, log=True)},
            default=lambda shape: shape.features > shape.rows and not shape.sparse,
        ),
        _on_splines(_penalised(kind, *l1)),
        _prespecified(kind, *plain),
    ]


_L1_POISSON = replace(
    _penalised(LogLink, "l1_poisson", "L1-penalised regression with a log link"),
    default=lambda shape: not shape.sparse,
    complexity=5,
)

MODELS = [
    *_family(
        Logistic,
        {
            "l2_logistic": "L2-penalised logistic regression",
            "l1_logistic": "L1-penalised logistic regression",
            "elastic_net_logistic": "elastic-net logistic regression",
            "logistic": "logistic regression",
        },
    ),
    *_family(
        LeastSquares,
        {
            "ridge": "ridge regression",
            "lasso": "lasso regression",
            "elastic_net": "elastic-net regression",
            "least_squares": "least-squares regression",
        },
    ),
    _L1_POISSON,
    replace(_on_splines(_L1_POISSON), complexity=6),
    _prespecified(LogLink, "poisson", "quasi-Poisson regression"),
    *_family(
        Cox,
        {
            "l2_cox": "L2-penalised Cox regression",
            "l1_cox": "L1-penalised Cox regression",
            "elastic_net_cox": "elastic-net Cox regression",
            "cox": "Cox regression",
        },
    ),
]
