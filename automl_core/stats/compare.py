"""Paired comparison of two procedures that were scored on the same folds."""

import math
from collections.abc import Sequence

import numpy as np

from automl_core.core.arrays import Floats, Ints
from automl_core.core.outcome import Ranking
from automl_core.core.problems import AutoMLError
from automl_core.core.records import Estimate
from automl_core.core.trials import HeldOut
from automl_core.stats.intervals import critical
from automl_core.stats.metrics import Metric
from automl_core.stats.predictions import Predictions
from automl_core.stats.scoring import Scoring

BLOCKS = 10  # stand in for folds where there is one (a holdout) or each is tiny (leave-one-out)


def compare(
    procedures: dict[str, Sequence[HeldOut]], metric: Metric, scoring: Scoring
) -> tuple[Ranking, ...]:
    """Each procedure's estimate and its difference from the best one, best first.

    Folds share training rows, so the variance takes Nadeau and Bengio's correction. A procedure
    is tied with the best when the interval of their difference holds zero. That interval is never
    wider than their own two allow, which matters where folds are too few to measure a spread.
    """
    by_name = {name: scoring.predictions(folds) for name, folds in procedures.items()}
    estimates = {name: e for name, p in by_name.items() if (e := scoring.estimate(metric, p))}
    if not estimates:
        return ()
    ranked = sorted(estimates, key=lambda name: metric.sign * estimates[name].value)
    best = by_name[ranked[0]]
    weights = best.sampling.relative_weights(len(best.actual))
    for predictions in by_name.values():
        if not (
            np.array_equal(predictions.folds, best.folds)
            and (predictions.actual == best.actual).all()
            and np.allclose(predictions.sampling.relative_weights(len(weights)), weights)
        ):
            raise AutoMLError(
                "These were not scored on the same folds, so their scores cannot be paired. Search "
                "the same file with the same target, groups, weights, outer folds and seed."
            )
    halves = [_half_widths(by_name, ranked[0], blocks, metric) for blocks in _blockings(best)]
    leaderboard = []
    for name in ranked:
        other, leader = estimates[name], estimates[ranked[0]]
        gap = other.value - leader.value
        half = max((widths[name] for widths in halves if name in widths), default=abs(gap))
        low = max(gap - half, other.low - leader.high)
        high = min(gap + half, other.high - leader.low)
        leaderboard.append(Ranking(name, other, Estimate(gap, low, high), tied=low <= 0 <= high))
    return tuple(leaderboard)


def difference(
    first: Sequence[HeldOut], second: Sequence[HeldOut], metric: Metric, scoring: Scoring
) -> Estimate | None:
    """The first procedure's metric less the second's, if both define it."""
    ranked = compare({"first": first, "second": second}, metric, scoring)
    if len(ranked) < 2:
        return None
    gap = ranked[1].difference
    return gap if ranked[1].model == "first" else negated(gap)


def negated(gap: Estimate) -> Estimate:
    return Estimate(0 - gap.value, 0 - gap.high, 0 - gap.low)  # 0 - 0.0 has no minus sign


def _blockings(predictions: Predictions) -> list[Ints]:
    """(repeats, rows) blocks to score in. A few folds can agree by luck, so rows are dealt too."""
    if predictions.sampling.groups is None:
        order = np.argsort(np.argsort(predictions.actual, kind="stable"))
    else:
        order = predictions.sampling.units(len(predictions.actual))
    dealt = np.broadcast_to(order % BLOCKS, predictions.folds.shape)
    folds = len(np.unique(predictions.folds))
    if len(predictions.folds) * folds >= 2 * BLOCKS >= folds:
        return [predictions.folds]
    return [predictions.folds, dealt] if 1 < folds <= 2 * BLOCKS else [dealt]


def _half_widths(
    by_name: dict[str, Predictions], best: str, blocks: Ints, metric: Metric
) -> dict[str, float]:
    """Of each difference from the best, where two or more blocks define it and one shows it."""
    sampling = by_name[best].sampling
    scores = {
        name: _block_scores(predictions, blocks, metric) for name, predictions in by_name.items()
    }
    overlap = 0 if sampling.independent else 1 / max(len(np.unique(blocks)) - 1, 1)
    halves = {}
    for name, found in scores.items():
        differences = found - scores[best]
        differences = differences[~np.isnan(differences)]
        if (count := len(differences)) > 1 and differences.any():
            spread = float(differences.std(ddof=1)) * math.sqrt(1 / count + overlap)
            halves[name] = critical(sampling.confidence, count - 1) * spread
    return halves


def _block_scores(predictions: Predictions, blocks: Ints, metric: Metric) -> Floats:
    values = [
        metric.value(predictions.take(row_blocks == block, slice(repeat, repeat + 1)))
        for repeat, row_blocks in enumerate(blocks)
        for block in np.unique(row_blocks)
    ]
    return np.array(values, dtype=float)
