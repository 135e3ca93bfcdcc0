"""Two flexible models whose errors are unlike those of trees: a network and a learned kernel."""

from functools import partial
from typing import Any

from optuna.distributions import FloatDistribution, IntDistribution

from automl_core.plugin import Model, ParameterPath
from automl_plugins import costs, defaults, missing
from automl_plugins.smooth.base import Smooth
from automl_plugins.smooth.kernel import LearnedKernel
from automl_plugins.smooth.network import Network


def _model(kind: type[Smooth], **traits: Any) -> Model:
    return Model(
        build={
            "classification": partial(kind, classifying=True),
            "regression": partial(kind, classifying=False),
        },
        tasks=("classification", "regression"),
        weighted=True,
        missing_cells=missing.IMPUTED,
        **traits,
    )


MODELS = [
    _model(
        LearnedKernel,
        name="learned_kernel",
        summary="Kernel ridge regression under a metric learned from its own gradients",
        prose="kernel ridge regression with a learned metric",
        space={"width": FloatDistribution(0.2, 2.5, log=True), "updates": IntDistribution(0, 4)},
        path=ParameterPath("lambda", (3.0, 1.0, 0.3, 0.1, 0.03, 0.01, 2e-3, 2e-4, 1e-5)),
        options={"landmarks": costs.KERNEL_ROWS},
        starts=({"width": 0.7, "updates": 2},),
        cost=costs.learned_kernel,
        default=defaults.learned_kernel,
        complexity=7,
        keeps_rows=True,
    ),
    _model(
        Network,
        name="network",
        summary="A neural network with two hidden layers",
        prose="a neural network with two hidden layers",
        space={
            "learning_rate": FloatDistribution(0.001, 0.01, log=True),
            "dropout": FloatDistribution(0.0, 0.4),
            "weight_decay": FloatDistribution(0.03, 1.0, log=True),
            "sparsity": FloatDistribution(0.2, 4.0, log=True),
        },
        path=ParameterPath("epochs", (3, 5, 8, 12, 18, 27, 40, 60, 90, 135)),
        options={"units": 128},
        starts=({"learning_rate": 0.004, "dropout": 0.15, "weight_decay": 0.3, "sparsity": 1.0},),
        cost=costs.network,
        default=defaults.network,
        complexity=9,
        keeps_rows=False,
    ),
]
