"""What is kept of the final model beyond its trials: its stored form, equation and curves."""

import json
import warnings
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from automl_core.core.arrays import Floats
from automl_core.core.equation import Equation
from automl_core.core.records import CurvePoint, Document
from automl_core.core.table import Dataset, Table
from automl_core.core.trials import Candidate, Choice
from automl_core.model.equation import equation_of
from automl_core.model.predictor import Predictor
from automl_core.plugin.calls import FAILURES, cause
from automl_core.search.space import Space
from automl_core.search.trials import Search
from automl_core.stats.intervals import Sampling
from automl_core.stats.predictions import Predictions

OVERSHOOT = 2  # values of a path that its curve shows beyond those searched: the overfitting
CURVE_COST = 500  # milliseconds; a dearer model is not fitted again at each number of features


def describe(
    choice: Choice,
    predictor: Predictor,
    search: Search,
    space: Space,
    with_curves: bool,
) -> Choice:
    train, scoring = search.fitter.train, space.scoring
    predictor = replace(predictor, typical=_typical_row(train.table))
    inner = search.inner.predictions(search.inner_output(choice), predictor.decision)
    fitted = predictor.answer([search.output(trial, train.table) for trial in choice.trials])
    one_fold = np.zeros(len(train), dtype=np.intp)
    training = Predictions.single(train.info, fitted, one_fold, scoring.task, Sampling(0.95))
    curves: list[CurvePoint] = []
    try:
        curves += _curves(choice.trials[0].candidate, search, space) if with_curves else []
    except FAILURES as error:  # as at a size that no trial used
        model = choice.trials[0].candidate.model
        warnings.warn(f"The report will lack a curve of {model}: {cause(error)}", stacklevel=1)
    document = _document(predictor, train, space)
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
    values, codes = np.hsplit(table.dense, [len(table.layout.numeric)])
    ordered, last = np.sort(values, axis=0), (~np.isnan(values)).sum(axis=0) - 1
    known = (column[~np.isnan(column)].astype(np.intp) for column in codes.T)
    commonest = [np.bincount(each).argmax() if len(each) else np.nan for each in known]
    return np.append(np.take_along_axis(ordered, last[None] // 2, axis=0), np.array(commonest))


def _document(predictor: Predictor, train: Dataset, space: Space) -> Document:
    """The model as JSON, or why it could not be stored: that must not cost the run its estimate."""
    try:
        level = space.scoring.confidence if space.prespecified else None
        equation = equation_of(predictor, train, level)
        stored = predictor.dump() | {"equation": equation and equation.dump()}
        document: Document = json.loads(json.dumps(stored, allow_nan=False))
        for member in document["members"]:
            step = member["preprocessor"] and space.transformers[member["preprocessor"]["name"]]
            member["keeps_rows"] = space.models[member["model"]].keeps_rows or bool(
                step and step.keeps_rows
            )
    except FAILURES as error:
        names = ", ".join(member.model for member in predictor.members)
        failure = f"The final model ({names}) could not be stored: {error!r}."
        warnings.warn(failure, stacklevel=1)
        return {"failure": f"{failure} Mend its plugin, and search again."}
    return document


def _curves(winner: Candidate, search: Search, space: Space) -> Iterator[CurvePoint]:
    """The winner's training and inner scores, as its path's parameter or its size alone varies."""
    inner, table = search.inner, search.inner.data.table.take(search.inner.scored)
    fitter = search.fitter if inner.data is search.fitter.train else inner.fitter_for(inner.data)
    fitter = fitter.within(winner, inner.affordable)
    scoring = space.scoring
    metrics = dict.fromkeys([scoring.selection, scoring.metrics[scoring.task.headline_metric]])

    def points(axis: str, x: float, fitted: Floats, held_out: Floats) -> Iterator[CurvePoint]:
        for metric in metrics:
            start = CurvePoint(
                "features" if axis == "k" else "path",
                winner.model,
                axis,
                x,
                "training",
                metric.name,
                0,
            )
            if found := metric.evaluate(inner.predictions(fitted)):
                yield replace(start, value=found.value)
            if found := metric.evaluate(inner.predictions(held_out)):
                yield replace(start, series="inner", **vars(found))

    if path := space.path(winner.model):
        name, tried = path[0], inner.path(winner, OVERSHOOT)
        values: list[Any] = [step.params[name] for step in tried.steps]
        along = zip(values, fitter.predict_path(tried.steps, table), tried.outputs, strict=False)
        for value, fitted, held_out in along:
            yield from points(name, value, fitted, held_out)

    sized = [(s.strategy, s.scorer) for s in space.selections if s.scorer]
    if winner.strategy and sized and inner.cost(winner.model) < CURVE_COST:
        strategy, scorer = (winner.strategy, winner.scorer) if winner.scorer else sized[0]
        sizes = {*search.sizes[strategy][::-2], winner.k or fitter.feature_count}
        for k in sorted(sizes):
            step = replace(winner, strategy=strategy, scorer=scorer, k=k)
            step = winner if k == (winner.k or fitter.feature_count) else step
            held_out = inner.output(step)
            yield from points("k", k, fitter.predict(fitter.fit(step), table), held_out)
