"""Tree ensembles: gradient boosting, extra trees, and two of scikit-learn's."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from optuna.distributions import BaseDistribution, FloatDistribution, IntDistribution

from automl_core.plugin import Model, ParameterPath, Params, Shape
from automl_plugins import costs, defaults, missing
from automl_plugins.trees.boosting import BoostedClassifier, BoostedRegressor
from automl_plugins.trees.cox import BoostedCox
from automl_plugins.trees.extra import ExtraTrees
from automl_plugins.trees.wrapped import Forest, HistGradientBoosting, Wrapped


def _boosting_starts(shape: Shape) -> list[Params]:
    """Return deeper trees for more rows, and longer steps for very many, where rounds are slow.

    A leaf has a number for each class, so deep trees for many classes would be large to store.
    A second start, on coarse bins and the whole linear model, suits smooth effects.
    """
    depth = 6 if shape.rows >= 1500 and shape.classes <= 2 else 5 if shape.rows >= 600 else 4
    rate = 0.06 if shape.rows < 10_000 else 0.12 if shape.rows < 50_000 else 0.25
    sharp = {"depth": depth, "learning_rate": rate, "leaf_penalty": 4.0, "bins": 256}
    smooth = {"depth": 4, "learning_rate": 0.1, "leaf_penalty": 1.5, "bins": 6, "linear_share": 0.9}
    return [sharp, smooth] if shape.rows < 10_000 else [sharp]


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
        "learning_rate": FloatDistribution(0.04, 0.3, log=True),
        "column_share": FloatDistribution(0.2, 0.8, log=True),
        "leaf_penalty": FloatDistribution(0.3, 15.0, log=True),
        "linear_share": FloatDistribution(0.0, 1.0),
        "bins": IntDistribution(4, 256, log=True),
    },
    path=ParameterPath("rounds", (10, 20, 40, 70, 120, 200, 300, 450, 700, 1000)),
    tasks=("classification", "regression", "survival"),
    input="values",
    weighted=True,
    starts=_boosting_starts,
    cost=costs.boosting,
    default=defaults.boosting,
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
        weighted=True,
        default=False,  # they are slow beside the others
        complexity=8,
        keeps_rows=False,
        missing_cells=missing.IMPUTED,
        **rest,
    )


MODELS = [
    GRADIENT_BOOSTING,
    replace(
        _wrap("extra_trees", ExtraTrees, "ExtraTrees", FOREST, sparse=True, cost=costs.extra_trees),
        summary="Trees whose thresholds are drawn at random",
        prose="extremely randomised trees",
        options={"n_estimators": 60},
        starts=({"max_features": 0.6, "min_samples_leaf": 1},),
        default=defaults.extra_trees,
    ),
    _wrap(
        "random_forest",
        Forest,
        "RandomForest",
        FOREST,
        prose="a random forest",
        sparse=True,
        cost=costs.forest,
        options={"n_estimators": 100},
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
