"""Which of a search's trials make its model."""

import math
from dataclasses import dataclass

from automl_core.arrays import Floats
from automl_core.records import Trial
from automl_core.search.predictor import Predictor, blended
from automl_core.search.space import Space
from automl_core.search.tuning.search import Search
from automl_core.settings import Settings
from automl_core.stats.intervals import SINGLE_REPEAT, critical


@dataclass(frozen=True)
class Blend:
    trials: tuple[Trial, ...]
    weights: tuple[float, ...]

    @classmethod
    def mean_of(cls, *trials: Trial) -> "Blend":
        return cls(trials, (1 / len(trials),) * len(trials))

    def inner_output(self, search: Search) -> Floats:
        return blended([search.inner.output(t.candidate) for t in self.trials], self.weights)

    def refit(self, search: Search) -> Predictor:
        """On all of the search's rows."""
        members = tuple(search.refit(trial) for trial in self.trials)
        return Predictor(members, self.weights, search.inner.decision(self.inner_output(search)))


def choose(search: Search, space: Space, settings: Settings) -> Blend:
    """One trial, or the first few models' best if their mean does better on the inner folds."""
    if settings.select == "simplest":
        return Blend.mean_of(_simplest(search, space, settings.confidence))
    best = search.best_of_each_model()[: settings.blend]
    blends = [Blend.mean_of(*best[:count]) for count in range(1, len(best) + 1)]
    return min(blends, key=lambda blend: search.inner.loss(blend.inner_output(search)))


def _simplest(search: Search, space: Space, confidence: float) -> Trial:
    """The fewest features, then the simplest model, within one standard error of the best."""
    ranked, sign = search.ranked(), search.inner.metric.sign
    best = ranked[0].inner
    assert best is not None
    standard_error = (best.high - best.low) / (2 * critical(confidence) * math.sqrt(SINGLE_REPEAT))
    close = [t for t in ranked if t.inner and sign * (t.inner.value - best.value) <= standard_error]
    return min(close, key=lambda t: (t.size, space.models[t.candidate.model].complexity))
