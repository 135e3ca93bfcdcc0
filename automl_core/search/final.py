"""What is kept of the final model beyond its trials: its stored form, equation and curves."""

import json
import warnings
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from automl_core.core.arrays import Floats
from automl_core.core.equation import Equation
from automl_core.core.records import CurvePoint, Document
from automl_core.core.table import Dataset, Table
from automl_core.core.trials import Candidate, Choice
from automl_core.model.equation import equation_of
from automl_core.model.predictor import Predictor
from automl_core.plugin.calls import FAILURES, or_warn
from automl_core.search.space import Space
from automl_core.search.trials import Search
from automl_core.stats.predictions import Predictions

OVERSHOOT = 2  # values of a path that its curve shows beyond those searched: the overfitting
CURVE_COST = 500  # milliseconds; a dearer model is not fitted again at each number of features


def describe(choice: Choice, predictor: Predictor, search: Search, with_curves: bool) -> Choice:
    train, scoring, winner = search.train, search.space.scoring, choice.trials[0].candidate
    predictor = replace(predictor, typical=_typical_row(train.table))
    inner = search.inner.predictions(search.inner_output(choice), predictor.decision)
    fitted = predictor.answer([search.output(trial, train.table) for trial in choice.trials])
    training = Predictions.unsplit(train.info, fitted, scoring.task)
    curves: list[CurvePoint] = []
    if with_curves:  # they can fail at a size that no trial used
        with or_warn(f"The report will lack a curve of {winner.model}"):
            curves += _curves(winner, search)
    document = _document(predictor, train, search.space)
    return replace(
        choice,
        document=document,
        training=scoring.values(training),
        inner=scoring.values(inner),
        equation=Equation.of(document),
        curves=tuple(curves),
        predictor=predictor,
    )


def _typical_row(table: Table) -> Floats:
    """(dense,) each number's median and each category's commonest level, or NaN if it has none."""
    values, codes = table.numbers, table.codes
    ordered, last = np.sort(values, axis=0), (~np.isnan(values)).sum(axis=0) - 1
    known = (column[~np.isnan(column)].astype(np.intp) for column in codes.T)
    commonest = [np.bincount(each).argmax() if len(each) else np.nan for each in known]
    return np.append(np.take_along_axis(ordered, last[None] // 2, axis=0), np.array(commonest))


def _document(predictor: Predictor, train: Dataset, space: Space) -> Document:
    """The model as JSON, or why it could not be stored: that must not cost the run its estimate."""
    try:
        level = space.scoring.confidence if space.prespecified else None
        equation = equation_of(predictor, train, level)
        stored = predictor.dump() | {"equation": equation.dump() if equation else None}
        document: Document = json.loads(json.dumps(stored, allow_nan=False))
        for member, entry in zip(predictor.members, document["members"], strict=True):
            entry["keeps_rows"] = space.models[member.model].keeps_rows
            if member.preprocessor:
                entry["keeps_rows"] |= space.transformers[member.preprocessor.name].keeps_rows
    except FAILURES as error:
        names = ", ".join(member.model for member in predictor.members)
        failure = f"The final model ({names}) could not be stored: {error!r}."
        warnings.warn(failure, stacklevel=1)
        return {"failure": f"{failure} Mend its plugin, and search again."}
    return document


def _curves(winner: Candidate, search: Search) -> Iterator[CurvePoint]:
    """The winner's training and inner scores, as its path's parameter or its size alone varies."""
    space, scoring, inner = search.space, search.space.scoring, search.inner
    fitter = search.fitter if inner.data is search.train else inner.fitter_for(inner.data)
    fitter, table = fitter.within(winner, inner.affordable), inner.data.table.take(inner.scored)
    metrics = dict.fromkeys([scoring.selection, scoring.metrics[scoring.task.headline_metric]])

    def points(axis: str, x: Any, fitted: Floats, held_out: Floats) -> Iterator[CurvePoint]:
        point = partial(CurvePoint, "features" if axis == "k" else "path", winner.model, axis, x)
        for metric in metrics:
            if found := metric.evaluate(inner.predictions(fitted)):
                yield point("training", metric.name, found.value)
            if found := metric.evaluate(inner.predictions(held_out)):
                yield point("inner", metric.name, **vars(found))

    if path := space.path(winner.model):
        tried = inner.path(winner, OVERSHOOT)
        training = fitter.predict_path(tried.steps, table)
        for step, fitted, held_out in zip(tried.steps, training, tried.outputs, strict=True):
            yield from points(path.name, step.params[path.name], fitted, held_out)

    if winner.strategy and space.selections and inner.cost(winner.model) < CURVE_COST:
        strategy, scorer = space.selections[0]
        if winner.scorer:
            strategy, scorer = winner.strategy, winner.scorer
        size = winner.k or fitter.feature_count
        for k in sorted({*search.sizes[strategy][::-2], size}):
            step = winner if k == size else replace(winner, strategy=strategy, scorer=scorer, k=k)
            yield from points("k", k, fitter.predict(fitter.fit(step), table), inner.output(step))
