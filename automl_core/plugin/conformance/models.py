"""The rules for a model."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from optuna.distributions import (
    BaseDistribution,
    CategoricalDistribution,
    FloatDistribution,
    IntDistribution,
)
from scipy.special import softmax

from automl_core.core.arrays import Floats, Matrix
from automl_core.core.records import Params, Value
from automl_core.plugin import calls
from automl_core.plugin.conformance.examples import SIGNAL, Example, examples
from automl_core.plugin.conformance.rules import (
    WEIGHTS,
    Case,
    check_record,
    check_weights,
    require,
    require_close,
    unchanged,
)
from automl_core.plugin.contracts import Buildable, Model
from automl_core.plugin.storage import dump_estimator, load_estimator

SOLVER = 1e-3  # a warm start and a cold one stop at slightly different places
NO_PROBABILITIES = (
    "It has no `predict_proba`. Wrap a classifier in CalibratedClassifierCV, or give a regressor "
    '`tasks=("regression",)`.'
)


def check_model(model: Model) -> None:
    """Fits the model to small tables, at both ends of its space, as a search would.

    Parameters
    ----------
    model : Model

    Raises
    ------
    AutoMLError
        It names the first rule that is broken.
    """
    check_record(model, Model)
    settings = list(extremes(model))
    fewest = calls.NO_FEATURES if model.baseline else np.array([SIGNAL])
    for example in examples(model):
        for params in settings:
            _checked_fit(_Fit(model, params, example.only(fewest)))
            _check(_Fit(model, params, example))
        if model.weighted:
            _check_weights(_Fit(model, settings[0], example))


@dataclass(frozen=True)
class _Fit:
    model: Model
    params: Params
    example: Example

    @property
    def case(self) -> Case:
        return Case.on(self.model, self.example.description, self.params)

    def new(self) -> Any:
        task, columns = self.example.task.name, self.example.columns
        return calls.new_estimator(self.model, task, self.params, columns, seed=0)

    def predict(self, estimator: Any, X: Matrix) -> Floats:
        return calls.predict(estimator, X, self.example.task, self.example.present)

    def output(self, **weights: Floats) -> Floats:
        """A new estimator's predictions for the new rows."""
        estimator = self.new()
        estimator.fit(self.example.X, self.example.y, **weights)
        return self.predict(estimator, self.example.X_new)


def _check(fit: _Fit) -> None:
    rule, example = fit.case.rule, fit.example
    estimator, output = _checked_fit(fit)
    with rule("read-only input"):
        again = fit.output()
    with rule("repeatable"):
        advice = "A search seeds the `random_state` that `get_params` lists; fix any other seed."
        require_close(again, output, f"Two fits to the same rows differ. {advice}")
    with rule("independent rows"):
        parts = [fit.predict(estimator, example.X_new[rows]) for rows in (np.s_[1:], np.s_[:1])]
        complaint = "A row's prediction depends on the rows beside it. Learn only in `fit`."
        require_close(np.concatenate(parts[::-1]), output, complaint)
    if example.classes:
        with rule("class order"):
            _check_class_order(fit.predict(estimator, example.X), example)
    if example.task.times:
        with rule("risks"):
            _check_risks(fit, estimator)
    if hasattr(estimator, "predict_path"):
        with rule("path"):
            _check_path(fit)
    if hasattr(estimator, "contributions"):
        with rule("contributions"):
            _check_contributions(fit, estimator)
    with rule("storage"):
        document = json.loads(json.dumps(dump_estimator(estimator), allow_nan=False))
        loaded = load_estimator(fit.model, example.task.name, fit.params, document)
        complaint = "It predicts differently once stored and loaded. Put all it learned in `dump`."
        require_close(fit.predict(loaded, example.X_new), output, complaint)


def _check_weights(fit: _Fit) -> None:
    """On a shuffled target, since weights need not matter where every row can be fitted."""
    y = calls.read_only(np.random.default_rng(0).permutation(fit.example.y))
    fit = replace(fit, example=replace(fit.example, y=y))
    check_weights(fit.case, lambda weights: fit.output(sample_weight=weights))
    if hasattr(fit.new(), "predict_path"):
        with fit.case.rule("weights"):
            _check_path(fit, sample_weight=WEIGHTS)


def _checked_fit(fit: _Fit) -> tuple[Any, Floats]:
    """A fitted estimator, and its predictions for the new rows."""
    rule, example = fit.case.rule, fit.example
    with unchanged(fit.case, example.X, example.y, example.X_new) as (X, y, X_new), rule("runs"):
        estimator = fit.new()
        estimator.fit(X, y)
        require(hasattr(estimator, "predict_proba") or not example.classes, NO_PROBABILITIES)
        answer = getattr(estimator, example.task.method)(X_new, *example.task.arguments)
    with rule("shape"):
        output = calls.checked_shape(answer, X_new.shape[0], example.task, example.present)
    with rule("valid predictions"):
        return estimator, example.task.check_output(output).copy()


def _check_class_order(fitted: Floats, example: Example) -> None:
    right, mirrored = (
        shares[np.arange(len(fitted)), example.y] for shares in (fitted, fitted[:, ::-1])
    )
    complaint = "Its probabilities favour the wrong classes. Column c must be that of class c."
    require(right.mean() > mirrored.mean() - 0.1, complaint)


def _check_risks(fit: _Fit, estimator: Any) -> None:
    X, y, task = fit.example.X, fit.example.y, fit.example.task
    risks = fit.predict(estimator, X)
    backwards = calls.predict(estimator, X, replace(task, times=task.times[:0:-1]), np.arange(0))
    complaint = "The risk by one time depends on which other times are asked about."
    require_close(backwards, risks[:, :0:-1], complaint)
    early = y["event"] & (y["time"] <= task.times[-1])
    complaint = "Rows with early events get the lower risks. A risk is one less the survival."
    require(risks[early, -1].mean() > risks[~early, -1].mean() - 0.05, complaint)


def _check_path(fit: _Fit, **weights: Floats) -> None:
    path, example = fit.model.path, fit.example
    if fit.model.prespecified:  # it may share a class with penalised models
        return
    require(path, "The estimator has `predict_path`, so give its Model a `path`.")
    assert path is not None
    arrays = (example.X, example.y, example.X_new)
    outputs = calls.predict_path(
        fit.new(), *arrays, path.values, example.task, example.present, **weights
    )
    for value, output in zip(path.values, outputs, strict=True):
        plain = _Fit(fit.model, {**fit.params, path.name: value}, example).output(**weights)
        complaint = f"`predict_path` and a plain fit differ at {path.name}={value!r}."
        require_close(output, plain, complaint, SOLVER)


def _check_contributions(fit: _Fit, estimator: Any) -> None:
    example = fit.example
    intercept, terms = estimator.contributions(example.X_new)
    shapes = (np.shape(intercept), np.shape(terms))
    expected = ((len(example.classes),), (*example.X_new.shape, len(example.classes)))
    require(shapes == expected, f"The intercept and terms have shapes {shapes}, not {expected}.")
    everything = np.arange(example.X.shape[1])
    for columns in (everything, everything[:1], everything[1::2]):
        plain = _Fit(fit.model, fit.params, example.only(columns)).output()
        summed = softmax(intercept + terms[:, columns].sum(axis=1), axis=1)
        complaint = "The terms of some columns do not add up to a plain fit to those columns."
        require_close(summed, plain, complaint)


def extremes(model: Buildable) -> Iterator[Params]:
    """A few settings that between them hold every range's ends and every choice."""
    ends = {name: _ends(distribution) for name, distribution in model.space.items()}
    if isinstance(model, Model) and model.path:
        ends[model.path.name] = (model.path.values[-1], model.path.values[0])
    for at in range(max(map(len, ends.values()), default=1)):
        yield {**model.options, **{name: each[at % len(each)] for name, each in ends.items()}}


def _ends(distribution: BaseDistribution) -> tuple[Value, ...]:
    if isinstance(distribution, CategoricalDistribution):
        return tuple(distribution.choices)
    assert isinstance(distribution, FloatDistribution | IntDistribution)
    return distribution.low, distribution.high
