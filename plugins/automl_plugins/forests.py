"""scikit-learn's tree ensembles. They are slow beside the others, so they are opt-in."""

from collections.abc import Mapping
from functools import partial
from typing import Any

from optuna.distributions import BaseDistribution, FloatDistribution, IntDistribution

from automl_core.plugin import Model, Params

FOREST = {
    "max_features": FloatDistribution(0.05, 1.0, log=True),
    "min_samples_leaf": IntDistribution(1, 5, log=True),
}
BOOSTING = {
    "learning_rate": FloatDistribution(0.02, 0.3, log=True),
    "max_leaf_nodes": IntDistribution(4, 48, log=True),
    "min_samples_leaf": IntDistribution(3, 30, log=True),
}


def _build(estimator: str, params: Params) -> Any:
    from sklearn import ensemble  # slow to import, and most searches never need it

    return getattr(ensemble, estimator)(**params)


def _wrap(name: str, family: str, space: Mapping[str, BaseDistribution], **traits: Any) -> Model:
    return Model(
        name=name,
        summary=f"scikit-learn's {family}",
        build={
            "classification": partial(_build, f"{family}Classifier"),
            "regression": partial(_build, f"{family}Regressor"),
        },
        space=space,
        tasks=("classification", "regression"),
        default=False,
        complexity=8,
        **traits,
    )


MODELS = [
    _wrap("random_forest", "RandomForest", FOREST, sparse=True, options={"n_estimators": 100}),
    _wrap("extra_trees", "ExtraTrees", FOREST, sparse=True, options={"n_estimators": 100}),
    _wrap(
        "hist_gradient_boosting",
        "HistGradientBoosting",
        BOOSTING,
        options={"max_iter": 100, "early_stopping": False},  # its own split would ignore groups
    ),
]
