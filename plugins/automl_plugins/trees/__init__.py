"""Tree ensembles: gradient boosting, and three of scikit-learn's."""

from collections.abc import Mapping
from functools import partial
from typing import Any

from optuna.distributions import BaseDistribution, FloatDistribution, IntDistribution

from automl_core.plugin import Model, ParameterPath, Params, Shape
from automl_plugins import costs, missing
from automl_plugins.trees.boosting import BoostedClassifier, BoostedRegressor
from automl_plugins.trees.cox import BoostedCox
from automl_plugins.trees.wrapped import Forest, HistGradientBoosting, Wrapped


def _gains_from_boosting(shape: Shape) -> bool:
    """Trees need some hundreds of rows, and some tens for each class."""
    return shape.rows >= max(400, 30 * shape.classes) and shape.features <= 2 * shape.rows


def _boosting_starts(shape: Shape) -> list[Params]:
    """More rows support deeper trees. Few rows and very many both want fewer, longer steps."""
    depth, rate = (4, 0.15) if shape.rows < 800 else (5, 0.1) if shape.rows < 30_000 else (6, 0.3)
    return [{"depth": depth, "learning_rate": rate}]


GRADIENT_BOOSTING = Model(
    name="gradient_boosting",
    summary="Boosted symmetric trees that start from a linear model",
    prose="gradient-boosted trees",
    build={
        "classification": BoostedClassifier,
        "regression": BoostedRegressor,
        "survival": BoostedCox,
    },
    space={
        "depth": IntDistribution(2, 7),
        "learning_rate": FloatDistribution(0.05, 0.45, log=True),
        "column_share": FloatDistribution(0.2, 0.8, log=True),
        "leaf_penalty": FloatDistribution(0.3, 15.0, log=True),
        "linear_share": FloatDistribution(0.0, 1.0),
    },
    path=ParameterPath("rounds", (10, 20, 35, 60, 100, 150, 230, 350, 500, 750)),
    tasks=("classification", "regression", "survival"),
    input="values",
    starts=_boosting_starts,
    cost=costs.boosting,
    default=_gains_from_boosting,
    complexity=8,
    keeps_rows=False,
    missing_cells="sent to either side of each split",
)
FOREST = {
    "max_features": FloatDistribution(0.05, 1.0, log=True),
    "min_samples_leaf": IntDistribution(1, 5, log=True),
}
HISTOGRAM = {
    "learning_rate": FloatDistribution(0.02, 0.3, log=True),
    "max_leaf_nodes": IntDistribution(4, 48, log=True),
    "min_samples_leaf": IntDistribution(3, 30, log=True),
}


def _wrap(
    name: str, kind: type[Wrapped], family: str, space: Mapping[str, BaseDistribution], **rest: Any
) -> Model:
    return Model(
        name=name,
        summary=f"scikit-learn's {family}",
        build={
            "classification": partial(kind, f"{family}Classifier"),
            "regression": partial(kind, f"{family}Regressor"),
        },
        space=space,
        starts=({},),
        tasks=("classification", "regression"),
        default=False,  # they are slow beside the others
        complexity=8,
        keeps_rows=False,
        missing_cells=missing.IMPUTED,
        **rest,
    )


MODELS = [
    GRADIENT_BOOSTING,
    *(
        _wrap(
            name,
            Forest,
            family,
            FOREST,
            prose=prose,
            sparse=True,
            cost=costs.forest,
            options={"n_estimators": 100},
        )
        for name, family, prose in [
            ("random_forest", "RandomForest", "a random forest"),
            ("extra_trees", "ExtraTrees", "extremely randomised trees"),
        ]
    ),
    _wrap(
        "hist_gradient_boosting",
        HistGradientBoosting,
        "HistGradientBoosting",
        HISTOGRAM,
        prose="histogram gradient boosting",
        cost=costs.histogram_boosting,
        options={"max_iter": 100, "early_stopping": False},  # its own split would ignore groups
    ),
]
