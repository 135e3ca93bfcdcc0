"""A run's estimates, verdict and leaderboard, all from its held-out predictions."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from automl_core.core.outcome import Outcome, SimpleOutcome, Subgroup
from automl_core.core.problems import Problem
from automl_core.core.records import Levels
from automl_core.core.trials import HeldOut, SearchResult, held_out_of
from automl_core.stats.compare import compare, difference
from automl_core.stats.predictions import Predictions
from automl_core.stats.scoring import Scoring
from automl_core.stats.verdicts import verdicts


def summarise(
    results: Sequence[SearchResult],
    scoring: Scoring,
    models: Sequence[str],
    by: Levels | None = None,
) -> Outcome:
    results = sorted(results, key=lambda result: (result.repeat or 0, result.fold or 0))
    metric = scoring.headline
    problems = (*_failures(results), *dict.fromkeys(n for r in results for n in r.problems))
    folds = held_out_of(result.choice for result in results)
    if not folds:
        return Outcome(metric.name, {}, {}, "not_shown", (), (), problems)

    outcome = judge(folds, scoring, by or {})
    families: dict[str, Sequence[HeldOut]] = {
        model: held_out
        for model in models
        if len(held_out := [r.families[model] for r in results if model in r.families])
        == len(folds)
    }
    tried = Counter(trial.candidate.model for result in results for trial in result.trials)
    ranked = compare(families, metric, scoring)
    return replace(
        outcome,
        leaderboard=tuple(replace(each, trials=tried[each.model]) for each in ranked),
        problems=(*problems, *outcome.problems),
        simple=_simple(held_out_of(result.simple for result in results), folds, scoring),
    )


def judge(folds: Sequence[HeldOut], scoring: Scoring, by: Levels) -> Outcome:
    """What one procedure's predictions say: those of the outer folds, or of another cohort."""
    predictions, metric = scoring.predictions(folds), scoring.headline
    estimates, baseline = scoring.estimates(predictions), scoring.baselines(predictions)
    found = verdicts(estimates, baseline, scoring.metrics, metric.name)
    return Outcome(
        metric.name,
        estimates,
        baseline,
        found.get(metric.name, "not_shown"),
        _confusion(predictions),
        leaderboard=(),
        problems=tuple(scoring.problems(predictions)),
        verdicts=found,
        subgroups=tuple(_subgroups(predictions, folds, by, scoring)),
    )


def _subgroups(
    predictions: Predictions, folds: Sequence[HeldOut], by: Levels, scoring: Scoring
) -> Iterator[Subgroup]:
    """Each site's, subgroup's or period's own scores. A level with no held-out row has none."""
    scored = np.unique(np.concatenate([fold.rows for fold in folds]))
    for column, cells in by.items():
        levels = np.array(cells, dtype=object)[scored]
        for level in sorted(set(levels), key=_natural):
            here = _as_one_level(predictions.take(levels == level))
            scores = scoring.estimates(here), scoring.baselines(here)
            yield Subgroup(column, level, len(here.actual), *scores, here.task.cases(here.actual))


def _as_one_level(predictions: Predictions) -> Predictions:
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


def _simple(simple: list[HeldOut], final: list[HeldOut], scoring: Scoring) -> SimpleOutcome | None:
    if len(simple) < len(final):
        return None
    gap = difference(simple, final, scoring.headline, scoring)
    return SimpleOutcome(scoring.estimates(scoring.predictions(simple)), gap) if gap else None


def _confusion(predictions: Predictions) -> tuple[tuple[float, ...], ...]:
    if not predictions.classes:
        return ()
    cells = (predictions.actual * predictions.classes + predictions.predicted).ravel()
    repeats, rows = predictions.predicted.shape
    weights = np.tile(predictions.sampling.relative_weights(rows), repeats)
    counts = np.bincount(cells, weights, predictions.classes**2) / repeats
    return tuple(map(tuple, counts.reshape(predictions.classes, -1).tolist()))


def _failures(results: Sequence[SearchResult]) -> list[Problem]:
    trials = [trial for result in results for trial in result.trials]
    failed = Counter(trial.failure for trial in trials if trial.failure)
    if not failed:
        return []
    [(commonest, _)] = failed.most_common(1)
    message = f"{failed.total():,} of {len(trials):,} trials failed. Most often: {commonest}"
    return [Problem.note("failed_trials", message)]
