"""Updating a model's risks to another cohort, with a cross-validated estimate of the result.

The model's scores stay as they are. Only the intercept, or the intercept and slope, that turn them
into risks are learned again, and with them any cut-off that follows a rule.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from automl_core.account.telling import account_of_evaluation
from automl_core.analysis.evaluate import Training, evaluate, scoring_of
from automl_core.core.arrays import Floats, Ints
from automl_core.core.documents import to_document
from automl_core.core.equation import Equation
from automl_core.core.outcome import Evaluation
from automl_core.core.problems import AutoMLError, Problem, lasting_problems, unknown
from automl_core.core.records import Document
from automl_core.core.trials import HeldOut
from automl_core.io.cohorts import Cohort
from automl_core.model.fitted import FittedModel
from automl_core.model.intervals import Conformal
from automl_core.model.predictor import Predictor, blended
from automl_core.plugin.contracts import Splitter
from automl_core.plugin.registry import Registry
from automl_core.plugin.rows import Rows
from automl_core.search.outer import Outer, OuterSplits
from automl_core.search.space import shape_of
from automl_core.stats.outcome import judge
from automl_core.stats.scoring import FEWEST_EVENTS
from automl_core.tasks import Decision
from automl_core.tasks.calibration import LEAST_SLOPE

METHODS = {"intercept": "intercept", "slope": "intercept and slope"}
FOLDS = Outer(None, 3, 10)


@dataclass(frozen=True, eq=False)
class Recalibrated:
    document: Document  # the new model.json
    evaluation: Evaluation  # cross-validated on the cohort


def recalibrate(
    model: FittedModel,
    document: Document,
    cohort: Cohort,
    method: str,
    prevalence: float | None = None,
) -> Recalibrated:
    """The model, whose model.json is `document`, with its risks fitted to the cohort.

    `method` is a key of `METHODS`. `prevalence` is any that the cohort is weighted to.
    """
    if method not in METHODS:
        raise unknown("way to recalibrate named", method, METHODS)
    predictor, data = model.predictor, cohort.dataset
    task, scoring = predictor.task, scoring_of(model, cohort)
    scoring = replace(scoring, cut_off_by_fold=predictor.threshold is not None)
    output = blended(predictor.outputs(data.table), predictor.weights)
    per_class = scoring.selection.per_class
    slope = _rescaling(predictor)[0] if method == "intercept" else None

    def fit(rows: Ints) -> Decision:
        info = data.info.take(rows)
        info = info if prevalence is None else info.at_prevalence(task.positive, prevalence)
        return task.decide(info, output[rows], per_class, calibrate=True, slope=slope)

    _check(cohort, predictor)
    updated = replace(predictor, decision=fit(np.arange(len(data))))
    folds = [
        HeldOut(*fold, held_out, data.info.take(held_out), *fit(train).answer(output[held_out]))
        for fold, train, held_out in _splits(model, cohort)
    ]
    outcome = judge(folds, scoring, cohort.names.subgroups)
    frozen = evaluate(updated, cohort, scoring, Training(model.recipe, {})).evaluation
    seen = (p for p in frozen.outcome.problems if p.code == "test_rows_in_training")
    problems = (_told(updated, method, len(data)), *seen, *outcome.problems)
    outcome = replace(outcome, problems=(*problems, *lasting_problems(cohort.problems)))
    evaluation = replace(frozen, outcome=outcome, recalibrated=True)
    equation, intervals = Equation.of(document["model"]), Conformal.fit(folds, task)
    rescaled = _rescaled(equation, predictor, updated).dump() if equation else None
    known = {
        "estimates": to_document(outcome.estimates),
        "recalibrated": cohort.digest,
        "prevalence": prevalence,
    }
    changes = {
        "model": document["model"] | updated.decision.dump() | {"equation": rescaled},
        "validation": model.validation | known,
        "account": account_of_evaluation(evaluation).dump(),
        "intervals": to_document(intervals) if intervals else None,
    }
    return Recalibrated(document | changes, evaluation)


def _check(cohort: Cohort, predictor: Predictor) -> None:
    task, y = predictor.task, cohort.dataset.y
    if not task.probabilistic:
        raise AutoMLError(
            f"Only risks can be recalibrated, and this is {task.name}. Search on the new rows.",
            option="recalibrate",
        )
    if task.times and y["time"].max() < task.times[-1]:
        raise AutoMLError(
            f"Follow-up ends at {y['time'].max():g}, before the horizon, {task.times[-1]:g}, so "
            "these rows cannot say what the risk by then should be."
        )
    if absent := [repr(c) for code, c in enumerate(task.classes) if code not in y]:
        raise AutoMLError(f"Recalibration needs rows of every class, and {absent[0]} has none.")
    if (events := task.events(y)) < FEWEST_EVENTS:
        raise AutoMLError(f"Recalibration needs {FEWEST_EVENTS} events, and there are {events}.")


def _splits(model: FittedModel, cohort: Cohort) -> Iterator[tuple[tuple[int, int], Ints, Ints]]:
    """Each (repeat, fold), with its training and held-out rows."""
    data, offered = cohort.dataset, Registry.load(model.plugins).of_kind(Splitter).values()
    splitter = next(each for each in offered if each.is_default(shape_of(data)))
    rows = Rows(len(data), model.predictor.task.strata(data.y), data.info.groups)
    splits = OuterSplits.make(splitter, FOLDS, rows, seed=0)
    for repeat, fold in splits.held_out:
        yield (repeat or 0, fold or 0), *splits[repeat, fold]


def _rescaling(predictor: Predictor) -> tuple[float, Floats]:
    """The slope and offsets that its decision applies, on the scale of the equation's scores."""
    slope, offsets = predictor.decision.rescaling(np.arange(len(predictor.task.classes)))
    return slope, predictor.decision.link(predictor.task).sign * np.atleast_1d(offsets)


def _rescaled(equation: Equation, before: Predictor, after: Predictor) -> Equation:
    """Only coefficients that stay as they were keep their intervals."""
    (old_slope, old_offsets), (slope, offsets) = _rescaling(before), _rescaling(after)
    factor = slope / old_slope
    terms = equation.terms
    if factor != 1:
        scaled = (tuple(factor * value for value in term.coefficients) for term in terms)
        terms = tuple(
            replace(term, coefficients=values, low=None, high=None)
            for term, values in zip(terms, scaled, strict=True)
        )
    intercepts = factor * (np.array(equation.intercepts) - old_offsets) + offsets
    return Equation(
        tuple(intercepts.tolist()),
        terms,
        after.decision.link(after.task),
        equation.labels,
        slope,
        tuple(offsets.tolist()),
        level=equation.level if factor == 1 else None,
        inference=equation.inference if factor == 1 else None,
    )


def _told(updated: Predictor, method: str, rows: int) -> Problem:
    slope, offsets = _rescaling(updated)
    rule = ""
    if len(offsets) == 1:
        rule = f": each score becomes {slope:.3g} × score {offsets[0]:+.3g}"
    if np.isclose(slope, LEAST_SLOPE):
        rule += ", at the least slope that is allowed"
    return Problem.settled(
        "recalibrated",
        f"The risks were recalibrated to {rows:,} other rows by {METHODS[method]}{rule}. The "
        f"figures are from {FOLDS.repeats} repeats of cross-validation on those rows.",
    )
