"""Each site's, subgroup's or period's own scores, from predictions that are already made."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from automl_core.core.outcome import Subgroup
from automl_core.core.records import Levels
from automl_core.core.trials import HeldOut
from automl_core.stats.predictions import Predictions
from automl_core.stats.scoring import Scoring


def subgroups(folds: Sequence[HeldOut], by: Levels, scoring: Scoring) -> Iterator[Subgroup]:
    """A level with no held-out row has no scores."""
    predictions = scoring.predictions(folds)
    scored = np.unique(np.concatenate([fold.rows for fold in folds]))
    for column, cells in by.items():
        levels = np.array(cells, dtype=object)[scored]
        for level in sorted(set(levels), key=_natural):
            here = on_their_own(predictions.take(levels == level))
            scores = scoring.estimates(here), scoring.baselines(here)
            yield Subgroup(column, level, len(here.actual), *scores, here.task.cases(here.actual))


def on_their_own(predictions: Predictions) -> Predictions:
    """Rows of one group say nothing of other groups, so their interval is for that group's rows.

    Rows that one model predicted once are a holdout.
    """
    sampling, folds = predictions.sampling, predictions.folds
    if sampling.groups is not None and not np.ptp(sampling.groups):
        sampling = replace(sampling, groups=None)
    if len(folds) == 1 and not np.ptp(folds):
        sampling = replace(sampling, independent=True)
    return replace(predictions, sampling=sampling)


def _natural(level: str) -> tuple[list[str], str]:
    """Site 2 comes before site 10."""
    parts = re.split(r"(\d+)", level.casefold())
    return [part.zfill(20) if part.isdecimal() else part for part in parts], level
