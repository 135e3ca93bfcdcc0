"""What is kept of the final model beyond its trials: its stored form, weights and curves."""

import json
import warnings
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

import numpy as np

from automl_core.arrays import Floats
from automl_core.records import Candidate, CurvePoint, Document, FinalModel, Trial, Weight
from automl_core.search.planning.plan import Plan
from automl_core.search.predictor import Predictor
from automl_core.search.space import Space
from automl_core.search.tuning.choice import blended
from automl_core.search.tuning.tune import Tuning
from automl_core.stats.decision import decide
from automl_core.stats.intervals import Sample
from automl_core.stats.metrics import METRICS, estimate_all
from automl_core.stats.panel import Panel

OVERSHOOT = 2  # values of a path that its curve shows beyond those searched: the overfitting


def describe(predictor: Predictor, winners: list[Trial], tuning: Tuning, plan: Plan) -> FinalModel:
    train = tuning.bench.train
    inner = tuning.inner.panel(blended(tuning, winners))
    fitted = np.mean([tuning.bench.predict(m, train.table) for m in predictor.members], axis=0)
    training = Panel(
        train.y,
        decide(fitted, predictor.decision)[None],
        fitted[None] if train.classes else np.empty((1, len(train), 0)),
        np.zeros((1, len(train)), dtype=np.intp),
        inner.positive,
        Sample(inner.sample.confidence),
    )
    curves: list[CurvePoint] = []
    with suppress(Exception):  # a plugin that fails at a size which no trial used costs a curve
        curves += _curves(winners[0].candidate, tuning, plan.space) if plan.curves else []
    return FinalModel(
        _document(predictor),
        {name: estimate.value for name, estimate in estimate_all(training).items()},
        {name: estimate.value for name, estimate in estimate_all(inner).items()},
        tuple(_weights(predictor, inner.positive)),
        tuple(curves),
        predictor,
    )


def _document(predictor: Predictor) -> Document:
    """A model that cannot be stored must not cost the run its estimate."""
    try:
        document: Document = json.loads(json.dumps(predictor.dump(), allow_nan=False))
    except Exception as error:
        names = ", ".join(member.model for member in predictor.members)
        failure = f"The final model ({names}) could not be stored: {error!r}."
        warnings.warn(failure, stacklevel=1)
        return {"failure": f"{failure} Mend its plugin, and search again."}
    return document


def _weights(predictor: Predictor, positive: int) -> Iterator[Weight]:
    member, *others = predictor.members
    encoder = member.encoder
    coef = np.atleast_2d(getattr(member.estimator, "coef_", []))
    labels: list[str | None] = [predictor.classes[at] for at in member.present] or [None]
    if len(labels) == 2:
        coef = (coef[1:] - coef[:1] if len(coef) == 2 else coef) * (1 if positive else -1)
        labels = [labels[positive]]
    linear = coef.shape == (len(labels), len(member.columns))
    if others or not linear or encoder.input not in ("standardised", "counts"):
        return
    gains, levels = encoder.gains(), encoder.indicated_levels()
    for row, at in zip(*np.nonzero(coef), strict=True):
        column, weight = member.columns[at], float(coef[row, at])
        name = encoder.columns.names[column]
        yield Weight(name, levels[column], labels[row], weight * float(gains[column]), weight)


def _curves(winner: Candidate, tuning: Tuning, space: Space) -> Iterator[CurvePoint]:
    """The winner's training and inner scores, as its path's parameter or its size alone varies."""
    inner, table = tuning.inner, tuning.inner.data.table
    bench = tuning.bench if inner.data is tuning.bench.train else inner.workbench(inner.data)
    metrics = dict.fromkeys([inner.metric, "error" if inner.data.classes else "rmse"])

    def points(axis: str, x: float, fitted: Floats, held_out: Floats) -> Iterator[CurvePoint]:
        for metric in metrics:
            start = CurvePoint(
                "features" if axis == "k" else "path", winner.model, axis, x, "training", metric, 0
            )
            if found := METRICS[metric].estimate(inner.panel(fitted)):
                yield replace(start, value=found.value)
            if found := METRICS[metric].estimate(inner.panel(held_out)):
                yield replace(start, series="inner", **vars(found))

    if path := space.path(winner.model):
        (name, values), walk = path, inner.walk(winner, OVERSHOOT)
        along = zip(values, bench.sweep(walk.steps, table), walk.outputs, strict=False)
        for value, fitted, held_out in along:
            yield from points(name, value, fitted, held_out)

    sized = [(s.strategy, s.scorer) for s in space.selections if s.scorer]
    if winner.strategy and sized:
        strategy, scorer = (winner.strategy, winner.scorer) if winner.scorer else sized[0]
        sizes = {*tuning.sizes[strategy][::-2], winner.k or bench.feature_count}
        for k in sorted(sizes):
            step = replace(winner, strategy=strategy, scorer=scorer, k=k)
            if k == (winner.k or bench.feature_count):
                step, held_out = winner, inner.output(winner)
            else:
                held_out = inner.fit_and_predict(step)
            yield from points("k", k, bench.predict(bench.fit(step), table), held_out)
