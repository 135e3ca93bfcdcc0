"""Which of a search's trials make its model."""

import math

import numpy as np

from automl_core.arrays import Floats
from automl_core.records import Settings, Trial
from automl_core.search.space import Space
from automl_core.search.tuning.tune import Tuning
from automl_core.stats.intervals import SINGLE_REPEAT, critical
from automl_core.stats.metrics import METRICS


def champions(tuning: Tuning) -> list[Trial]:
    """Each model's best trial, best first."""
    best: dict[str, Trial] = {}
    for trial in tuning.ranked():
        best.setdefault(trial.candidate.model, trial)
    return list(best.values())


def winners(tuning: Tuning, space: Space, settings: Settings) -> list[Trial]:
    """One trial, or the first few champions if their mean does better on the inner folds."""
    if settings.select == "simplest":
        return [_simplest(tuning, space, settings.confidence)]
    best = champions(tuning)[: settings.blend]
    blends = [best[:count] for count in range(1, len(best) + 1)]
    return min(blends, key=lambda blend: tuning.inner.loss(blended(tuning, blend)))


def blended(tuning: Tuning, trials: list[Trial]) -> Floats:
    """The mean of some trials' inner held-out predictions."""
    return np.asarray(np.mean([tuning.inner.output(trial.candidate) for trial in trials], axis=0))


def _simplest(tuning: Tuning, space: Space, confidence: float) -> Trial:
    """The fewest features, then the simplest model, within one standard error of the best."""
    ranked, sign = tuning.ranked(), METRICS[tuning.inner.metric].sign
    best = ranked[0].inner
    assert best is not None
    standard_error = (best.high - best.low) / (2 * critical(confidence) * math.sqrt(SINGLE_REPEAT))
    close = [t for t in ranked if t.inner and sign * (t.inner.value - best.value) <= standard_error]
    return min(close, key=lambda t: (t.size, space.models[t.candidate.model].complexity))
