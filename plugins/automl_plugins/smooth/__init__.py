"""Two flexible models whose errors are unlike those of trees: a network and a learned kernel."""

from optuna.distributions import FloatDistribution, IntDistribution

from automl_core.plugin import ParameterPath
from automl_plugins import costs, defaults
from automl_plugins.base import CLASSES_OR_NUMBERS, built_in_model, by_task
from automl_plugins.smooth.kernel import LearnedKernel
from automl_plugins.smooth.network import Network

MODELS = [
    built_in_model(
        name="learned_kernel",
        summary="Kernel ridge regression under a metric learned from its own gradients",
        prose="kernel ridge regression with a learned metric",
        build=by_task(LearnedKernel),
        tasks=CLASSES_OR_NUMBERS,
        space={"width": FloatDistribution(0.2, 2.5, log=True), "updates": IntDistribution(0, 4)},
        path=ParameterPath("lambda", (3.0, 1.0, 0.3, 0.1, 0.03, 0.01, 2e-3, 2e-4, 1e-5)),
        options={"landmarks": costs.KERNEL_ROWS},
        starts=({"width": 0.7, "updates": 2},),
        cost=costs.learned_kernel,
        default=defaults.learned_kernel,
        complexity=7,
        keeps_rows=True,
    ),
    built_in_model(
        name="network",
        summary="A neural network with two hidden layers",
        prose="a neural network with two hidden layers",
        build=by_task(Network),
        tasks=CLASSES_OR_NUMBERS,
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
    ),
]
