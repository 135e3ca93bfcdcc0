"""Paired comparison of two procedures that were scored on the same folds."""

import math
from collections.abc import Sequence

import numpy as np

from automl_core.arrays import Floats, Ints
from automl_core.errors import AutoMLError
from automl_core.records import Estimate, HeldOut, Settings, Standing
from automl_core.stats.intervals import critical
from automl_core.stats.metrics import METRICS
from automl_core.stats.panel import Panel

BLOCKS = 10  # stand in for folds where there is one (a holdout) or each is tiny (leave-one-out)


def compare(
    procedures: dict[str, Sequence[HeldOut]],
    metric: str,
    classes: Sequence[str],
    settings: Settings,
) -> tuple[Standing, ...]:
    """Each procedure's estimate and its difference from the best one, best first.

    Folds share training rows, so the variance takes Nadeau and Bengio's correction. A procedure
    is tied with the best when the interval of their difference holds zero.
    """
    panels = {name: Panel.of(folds, classes, settings) for name, folds in procedures.items()}
    estimates = {name: e for name, p in panels.items() if (e := METRICS[metric].estimate(p))}
    if not estimates:
        return ()
    ranked = sorted(estimates, key=lambda name: METRICS[metric].sign * estimates[name].value)
    best = panels[ranked[0]]
    for panel in panels.values():
        if not (np.array_equal(panel.folds, best.folds) and (panel.actual == best.actual).all()):
            raise AutoMLError(
                "These were not scored on the same folds, so their scores cannot be paired. "
                "Search the same file with the same --target, --group, --outer and --seed."
            )
    halves = [_half_widths(panels, ranked[0], blocks, metric) for blocks in _blockings(best)]
    standings = []
    for name in ranked:
        gap = estimates[name].value - estimates[ranked[0]].value
        half = max((own[name] for own in halves if name in own), default=abs(gap))
        difference = Estimate(gap, gap - half, gap + half)
        standings.append(Standing(name, estimates[name], difference, tied=abs(gap) <= half))
    return tuple(standings)


def _blockings(panel: Panel) -> list[Ints]:
    """(repeats, rows) blocks to score in. A few folds can agree by luck, so rows are dealt too."""
    if panel.sample.groups is not None:
        order = np.unique(panel.sample.groups, return_inverse=True)[1]
    else:
        order = np.argsort(np.argsort(panel.actual, kind="stable"))
    dealt = np.broadcast_to(order % BLOCKS, panel.folds.shape)
    folds = len(np.unique(panel.folds))
    if len(panel.folds) * folds >= 2 * BLOCKS >= folds:
        return [panel.folds]
    return [panel.folds, dealt] if 1 < folds <= 2 * BLOCKS else [dealt]


def _half_widths(
    panels: dict[str, Panel], best: str, blocks: Ints, metric: str
) -> dict[str, float]:
    """Of each difference from the best, where two or more blocks define it and one shows it."""
    sample = panels[best].sample
    scores = {name: _block_scores(panel, blocks, metric) for name, panel in panels.items()}
    overlap = 0 if sample.independent else 1 / max(len(np.unique(blocks)) - 1, 1)
    halves = {}
    for name, own in scores.items():
        differences = own - scores[best]
        differences = differences[~np.isnan(differences)]
        if (count := len(differences)) > 1 and differences.any():
            spread = float(differences.std(ddof=1)) * math.sqrt(1 / count + overlap)
            halves[name] = critical(sample.confidence, count - 1) * spread
    return halves


def _block_scores(panel: Panel, blocks: Ints, metric: str) -> Floats:
    estimates = [
        METRICS[metric].estimate(panel.part(repeat, row_blocks == block))
        for repeat, row_blocks in enumerate(blocks)
        for block in np.unique(row_blocks)
    ]
    return np.array([estimate.value if estimate else np.nan for estimate in estimates])
