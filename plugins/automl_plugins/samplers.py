"""Optuna's samplers."""

from optuna.samplers import RandomSampler, TPESampler

from automl_core.plugin import Sampler


def tpe(seed: int) -> TPESampler:
    """The models' starts stand in for TPE's random first trials, and no two trials run at once."""
    return TPESampler(seed=seed, n_startup_trials=1, multivariate=True, constant_liar=False)


SAMPLERS = [
    Sampler(
        name="tpe",
        summary="Proposes what resembles the best trials so far",
        prose="the tree-structured Parzen estimator",
        build=tpe,
        default=True,
    ),
    Sampler(
        name="random",
        summary="Proposes at random, whatever the trials so far",
        prose="random sampling",
        build=RandomSampler,
    ),
]
