"""What the outer folds say of the features. None of it feeds a choice."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np
from scipy import sparse as sp

from automl_core.core.outcome import FeatureStudy, StandIn
from automl_core.core.records import CurvePoint, Estimate
from automl_core.core.table import Dataset, Table
from automl_core.core.trials import Choice, HeldOut, SearchResult, Shuffled
from automl_core.plugin.encoding import Encoder
from automl_core.stats.correlation import correlations
from automl_core.stats.intervals import critical
from automl_core.stats.scoring import Scoring

CORRELATED = 0.8
EXAMINED = 100  # features whose stand-ins are looked for
MOST_STAND_INS = 5  # of each
SAMPLED_ROWS = 2000


def study_features(
    results: Sequence[SearchResult], data: Dataset, scoring: Scoring
) -> FeatureStudy:
    *folds, final = sorted(results, key=lambda each: (each.repeat or math.inf, each.fold))
    baseline = scoring.task.squared_error(data.info, scoring.task.constant_output(data.info))

    def measured(models: list[Choice | None]) -> dict[str, Estimate]:
        shuffled = [model.shuffled for model in models if model and model.shuffled]
        if not (folds and baseline) or len(shuffled) < len(folds):
            return {}
        return importances(shuffled, folds[-1].repeat or 1, baseline, scoring.confidence)

    whole, simple = measured([f.choice for f in folds]), measured([f.simple for f in folds])
    few = final.simple.features if final.simple and len(final.simple.features) <= EXAMINED else ()
    ranked = [*few, *(whole or final.choice.features), *simple, *final.choice.features]
    return FeatureStudy(
        whole,
        simple,
        tuple(_size_curve(folds, scoring)),
        tuple(stand_ins(data.table, list(dict.fromkeys(ranked))[:EXAMINED])),
    )


def importances(
    folds: Sequence[Shuffled], repeats: int, baseline: float, confidence: float
) -> dict[str, Estimate]:
    """The fall in R², the largest first. A fold that did not shuffle a feature counts as 0.

    The interval is Student's over the blocks, with Nadeau and Bengio's correction where they share
    training rows.
    """
    names = list(dict.fromkeys(name for fold in folds for name in fold.rises))
    rows = np.concatenate([fold.rows for fold in folds])
    if not names or len(rows) < 2:
        return {}
    rises = [[fold.rises.get(name, [0] * len(fold.rows)) for name in names] for fold in folds]
    falls, count = np.hstack(rises) / baseline, len(rows)
    means = np.average(falls, axis=1, weights=rows)
    variances = np.average((falls - means[:, None]) ** 2, 1, rows) * count / (count - 1)
    overlap = 0 if len(folds) == 1 else 1 / max(count / repeats - 1, 1)
    halves = critical(confidence, count - 1) * np.sqrt(variances * (1 / count + overlap))
    found = np.column_stack([means, means - halves, means + halves]).tolist()
    return {names[at]: Estimate(*found[at]) for at in np.argsort(-means, kind="stable")}


def stand_ins(table: Table, names: Sequence[str]) -> Iterator[StandIn]:
    """The features most correlated with each of these. A category needs two levels to count."""
    table = table.take(np.sort(np.random.default_rng(0).permutation(len(table))[:SAMPLED_ROWS]))
    encoder = Encoder.fit(table, "standardised")
    _, first, widths = np.unique(encoder.owners, return_index=True, return_counts=True)
    columns = first[widths <= 2]
    X, known = encoder.transform(table)[:, columns], encoder.columns.names[columns].tolist()
    places = {name: at for at, name in enumerate(known)}
    if not (asked := [places[name] for name in names if name in places]) or len(table) <= 3:
        return
    # In few rows, one of many features is this close by chance.
    t = critical(1 - 0.05 / len(known), len(table) - 2)
    chance = t / math.sqrt(t * t + len(table) - 2)
    chosen = X[:, asked].toarray() if sp.issparse(X) else X[:, asked]
    for at, found in zip(asked, correlations(X, chosen).T, strict=True):
        found[at] = 0
        close = np.flatnonzero(np.abs(found) >= max(CORRELATED, chance))
        for other in close[np.argsort(-np.abs(found[close]), kind="stable")[:MOST_STAND_INS]]:
            yield StandIn(known[at], known[other], float(found[other]))


def _size_curve(folds: Sequence[SearchResult], scoring: Scoring) -> Iterator[CurvePoint]:
    """At the sizes that every fold of the first repeat has."""
    first = [fold for fold in folds if fold.repeat == 1]
    by_size: dict[int, list[HeldOut]] = defaultdict(list)
    for fold in first:
        for size, held_out in fold.sizes.items():
            by_size[size].append(held_out)
    metric = scoring.headline
    for size, parts in sorted(by_size.items()):
        if len(parts) == len(first) and (found := metric.evaluate(scoring.predictions(parts))):
            yield CurvePoint("size", "", "k", size, "held_out", metric.name, **vars(found))
