"""Tree ensembles: gradient boosting, extra trees, and two of scikit-learn's."""

from functools import partial

from optuna.distributions import FloatDistribution, IntDistribution

from automl_core.plugin import ParameterPath, Params, Shape
from automl_plugins import costs, defaults
from automl_plugins.base import CLASSES_OR_NUMBERS, EVERY_TASK, built_in_model, by_task
from automl_plugins.trees.boosting import Boosted, BoostedRegressor
from automl_plugins.trees.extra import ExtraTrees
from automl_plugins.trees.wrapped import Forest, HistGradientBoosting

FOREST = {
    "max_features": FloatDistribution(0.05, 1.0, log=True),
    "min_samples_leaf": IntDistribution(1, 5, log=True),
}


def _boosting_starts(shape: Shape) -> list[Params]:
    """Return deeper trees for more rows, and longer steps for very many, where rounds are slow.

    A leaf has a number for each class, so deep trees for many classes would be large to store.
    A second start, on coarse bins and the whole linear model, suits smooth effects.
    """
    depth = 5 if shape.rows >= 600 else 4
    if shape.rows >= 1500 and shape.classes <= 2:
        depth = 6
    sharp = {"depth": depth, "learning_rate": 0.06, "leaf_penalty": 4.0, "bins": 256}
    smooth = {"depth": 4, "learning_rate": 0.1, "leaf_penalty": 1.5, "bins": 6, "linear_share": 0.9}
    if shape.rows < 10_000:
        return [sharp, smooth]
    return [sharp | {"learning_rate": 0.12 if shape.rows < 50_000 else 0.25}]


_ensemble = partial(built_in_model, tasks=CLASSES_OR_NUMBERS, complexity=8)

MODELS = [
    _ensemble(
        name="gradient_boosting",
        summary="Boosted symmetric trees that start from a linear model",
        prose="gradient-boosted trees",
        build=by_task(Boosted) | {"regression": partial(BoostedRegressor, task="regression")},
        space={
            "depth": IntDistribution(2, 7),
            "learning_rate": FloatDistribution(0.04, 0.3, log=True),
            "column_share": FloatDistribution(0.2, 0.8, log=True),
            "leaf_penalty": FloatDistribution(0.3, 15.0, log=True),
            "linear_share": FloatDistribution(0.0, 1.0),
            "bins": IntDistribution(4, 256, log=True),
        },
        path=ParameterPath("rounds", (10, 20, 40, 70, 120, 200, 300, 450, 700, 1000)),
        tasks=EVERY_TASK,
        input="values",
        starts=_boosting_starts,
        cost=costs.boosting,
        default=defaults.boosting,
        missing_cells="sent to either side of each split",
    ),
    _ensemble(
        name="extra_trees",
        summary="Trees whose thresholds are drawn at random",
        prose="extremely randomised trees",
        build=by_task(ExtraTrees),
        space=FOREST,
        options={"n_estimators": 60},
        starts=({"max_features": 0.6, "min_samples_leaf": 1},),
        sparse=True,
        cost=costs.extra_trees,
        default=defaults.extra_trees,
    ),
    _ensemble(
        name="random_forest",
        summary="scikit-learn's RandomForest",
        prose="a random forest",
        build=by_task(Forest),
        space=FOREST,
        options={"n_estimators": 100},
        sparse=True,
        validate=None,  # scikit-learn takes more, such as a count of features, and checks it
        cost=costs.forest,
        default=False,  # scikit-learn's two are slow beside the others
    ),
    _ensemble(
        name="hist_gradient_boosting",
        summary="scikit-learn's HistGradientBoosting",
        prose="histogram gradient boosting",
        build=by_task(HistGradientBoosting),
        space={
            "learning_rate": FloatDistribution(0.02, 0.3, log=True),
            "max_leaf_nodes": IntDistribution(4, 48, log=True),
            "min_samples_leaf": IntDistribution(3, 30, log=True),
        },
        options={"max_iter": 100, "early_stopping": False},  # its own split would ignore groups
        cost=costs.histogram_boosting,
        default=False,
    ),
]
