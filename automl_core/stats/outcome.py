"""A run's estimates, verdict and standings, all from its held-out predictions."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from automl_core.arrays import Floats, Targets
from automl_core.records import Estimate, HeldOut, Notice, Outcome, SearchResult, Settings
from automl_core.stats.compare import compare
from automl_core.stats.metrics import METRICS, baselines, estimate_all, headline_metric
from automl_core.stats.panel import Panel


def summarise(
    results: Sequence[SearchResult], classes: Sequence[str], settings: Settings
) -> Outcome:
    results = sorted(results, key=lambda result: (result.repeat or 0, result.fold or 0))
    metric = headline_metric(settings.metric, "classification" if classes else "regression")
    notices = (*_failures(results), *dict.fromkeys(n for r in results for n in r.notices))
    folds = [result.held_out for result in results if result.held_out]
    if not folds:
        return Outcome(metric, {}, {}, "not_shown", (), (), notices)

    panel = Panel.of(folds, classes, settings)
    estimates, baseline = estimate_all(panel), baselines(panel)
    beats = metric in estimates and _beats(estimates[metric], baseline[metric], metric)
    families: dict[str, Sequence[HeldOut]] = {
        model: own
        for model in settings.models
        if len(own := [r.families[model] for r in results if model in r.families]) == len(folds)
    }
    return Outcome(
        metric,
        estimates,
        baseline,
        "beats_baseline" if beats else "not_shown",
        _confusion(panel),
        compare(families, metric, classes, settings),
        notices,
    )


def estimate_test(
    actual: Targets,
    predicted: Targets,
    probabilities: Floats | None,
    classes: Sequence[str],
    settings: Settings,
    groups: np.ndarray | None = None,
) -> dict[str, Estimate]:
    """The final model's scores on rows that took no part in the run."""
    fold = HeldOut(1, 1, np.arange(len(actual)), actual, predicted, probabilities, groups)
    return estimate_all(Panel.of([fold], classes, settings))


def _beats(estimate: Estimate, baseline: float, metric: str) -> bool:
    """Even the interval's worse end must be better than the baseline."""
    return estimate.high < baseline if METRICS[metric].sign > 0 else estimate.low > baseline


def _confusion(panel: Panel) -> tuple[tuple[float, ...], ...]:
    if not panel.classes:
        return ()
    cells = (panel.actual * panel.classes + panel.predicted).ravel()
    counts = np.bincount(cells, minlength=panel.classes**2) / len(panel.predicted)
    return tuple(map(tuple, counts.reshape(panel.classes, -1).tolist()))


def _failures(results: Sequence[SearchResult]) -> list[Notice]:
    trials = [trial for result in results for trial in result.trials]
    failed = Counter(trial.failure for trial in trials if trial.failure)
    if not failed:
        return []
    [(commonest, _)] = failed.most_common(1)
    message = f"{failed.total():,} of {len(trials):,} trials failed. Most often: {commonest}"
    return [Notice("failed_trials", message)]
