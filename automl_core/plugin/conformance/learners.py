"""The rules for the plugins that learn from rows: models, transformers and scorers."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from copy import deepcopy
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.special import softmax

from automl_core.core.arrays import Floats, Ints, Matrix, Targets
from automl_core.core.problems import AutoMLError
from automl_core.core.records import Params
from automl_core.plugin import FeatureScorer, Model, Score, TrainingRows, Transformer, calls
from automl_core.plugin.conformance.examples import ROWS, SIGNAL, Example, examples
from automl_core.plugin.conformance.rules import (
    ROUNDING,
    Case,
    check_record,
    require,
    require_close,
)
from automl_core.plugin.ranges import ends
from automl_core.plugin.storage import reloaded

SOLVER = 1e-3  # a warm start and a cold one stop at slightly different places
WEIGHTS = calls.read_only(np.resize([0.1, 0.4, 1.0, 2.5], ROWS))
FOLDS = 3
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
    fewest = calls.NO_FEATURES if model.baseline else np.array([SIGNAL])
    for example in examples(model):
        for params in _extremes(model):
            _check_output(_Fit(model, params, example.only(fewest)))
            fit = _Fit(model, params, example)
            _check_estimator(fit, model, _check_fit(fit))
        if model.weighted:
            # On a shuffled target, since weights need not matter where every row can be fitted.
            fit = _Fit(model, next(_extremes(model)), replace(example, y=_shuffled(example.y)))
            with fit.rule("weights"):
                _check_weights(fit.new_output)
                if hasattr(fit.new(), "predict_path"):
                    _check_path(fit, model, sample_weight=WEIGHTS)


def check_transformer(transformer: Transformer) -> None:
    """Fits a transformer to small tables, at both ends of its space, as a search would.

    Parameters
    ----------
    transformer : Transformer

    Raises
    ------
    AutoMLError
        It names the first rule that is broken.
    """
    check_record(transformer, Transformer)
    for example in examples(transformer):
        if example.columns.levels.any():
            example = example.only(np.flatnonzero(example.columns.levels == 0))
        for params in _extremes(transformer):
            _check_fit(_Fit(transformer, params, example))
            if transformer.subsets:
                _check_fit(_Fit(transformer, params, example.only(np.array([SIGNAL]))))
            if transformer.weighted:
                # On its training rows, whose missing cells an imputer fills.
                fit = _Fit(transformer, params, replace(example, X_new=example.X))
                with fit.rule("weights"):
                    _check_weights(fit.new_output)


def check_scorer(scorer: FeatureScorer) -> None:
    """Prepares the scorer on small tables, and asks it what the strategies would.

    Parameters
    ----------
    scorer : FeatureScorer

    Raises
    ------
    AutoMLError
        It names the first rule that is broken.
    """
    check_record(scorer, FeatureScorer)
    for example in examples(scorer):
        _check_scores(scorer, example)


@dataclass(frozen=True)
class _Fit:
    """A model or a transformer with some parameters, on one table."""

    record: Model | Transformer
    params: Params
    example: Example

    @property
    def case(self) -> Case:
        values = ", ".join(f"{name}={value!r}" for name, value in self.params.items())
        situation = f"on {self.example.description}"
        return Case(self.record, f"{situation} ({values})" if values else situation)

    def rule(self, name: str) -> AbstractContextManager[None]:
        return self.case.rule(name)

    def new(self) -> Any:
        task, columns = self.example.task.name, self.example.columns
        return calls.new_estimator(self.record, task, self.params, columns, seed=0)

    def output(self, fitted: Any, X: Matrix) -> Floats:
        """Predictions, or transformed rows with a number for NaN, which is equal to nothing."""
        if isinstance(self.record, Model):
            return calls.predict(fitted, X, self.example.task, self.example.present)
        return np.nan_to_num(calls.dense(calls.transform(fitted, X)), nan=-1e9)

    def new_output(self, sample_weight: Floats | None = None) -> Floats:
        """The output for the new rows, after a new fit."""
        weights = {} if sample_weight is None else {"sample_weight": sample_weight}
        fitted = self.new()
        fitted.fit(self.example.X, self.example.y, **weights)
        return self.output(fitted, self.example.X_new)


def _extremes(record: Model | Transformer) -> Iterator[Params]:
    """A few settings that between them hold every range's ends and every choice."""
    values = {name: ends(distribution) for name, distribution in record.space.items()}
    if isinstance(record, Model) and record.path:
        values[record.path.name] = (record.path.values[-1], record.path.values[0])
    for at in range(max(map(len, values.values()), default=1)):
        yield {**record.options, **{name: each[at % len(each)] for name, each in values.items()}}


def _check_output(fit: _Fit) -> tuple[Any, Floats]:
    """A fitted estimator or transformer, and its output for the new rows."""
    example, task = fit.example, fit.example.task
    with _unchanged(fit.case, example.X, example.y, example.X_new) as (X, y, new), fit.rule("runs"):
        fitted = fit.new()
        fitted.fit(X, y)
        if isinstance(fit.record, Model):
            require(hasattr(fitted, "predict_proba") or not task.classes, NO_PROBABILITIES)
            answer = getattr(fitted, task.method)(new, *task.arguments)
        else:
            fitted.transform(new)
    with fit.rule("shape"):
        if isinstance(fit.record, Transformer):
            return fitted, fit.output(fitted, new)
        output = calls.checked_shape(answer, new.shape[0], task, example.present)
    with fit.rule("valid predictions"):
        return fitted, task.check_output(output).copy()


def _check_fit(fit: _Fit) -> Any:
    """The fitted estimator or transformer, after the rules that hold for both."""
    (fitted, output), new = _check_output(fit), fit.example.X_new
    with fit.rule("read-only input"):
        again = fit.new_output()
    with fit.rule("repeatable"):
        advice = "A search seeds the `random_state` that `get_params` lists; fix any other seed."
        require_close(again, output, f"Two fits to the same rows differ. {advice}")
    with fit.rule("independent rows"):
        rest, first = fit.output(fitted, new[1:]), fit.output(fitted, new[:1])
        complaint = "A row's output depends on the rows beside it. Learn only in `fit`."
        require_close(np.concatenate([first, rest]), output, complaint)
    with fit.rule("storage"):
        loaded = reloaded(fit.record, fit.example.task.name, fit.params, fitted)
        complaint = "Its output differs once it is stored and loaded. Put all it learned in `dump`."
        require_close(fit.output(loaded, new), output, complaint)
    return fitted


def _check_estimator(fit: _Fit, model: Model, estimator: Any) -> None:
    """The rules for its task, and for each of its abilities."""
    X, y, task = fit.example.X, fit.example.y, fit.example.task
    if task.classes:
        with fit.rule("class order"):
            shares, rows = fit.output(estimator, X), np.arange(ROWS)
            complaint = "It favours the wrong classes. Column c must be the probability of class c."
            require(shares[rows, y].mean() > shares[rows, -1 - y].mean() - 0.1, complaint)
    if task.times:
        with fit.rule("risks"):
            risks, backwards = fit.output(estimator, X), replace(task, times=task.times[:0:-1])
            complaint = "The risk by one time depends on which other times are asked about."
            found = calls.predict(estimator, X, backwards, fit.example.present)
            require_close(found, risks[:, :0:-1], complaint)
            early = y["event"] & (y["time"] <= task.times[-1])
            complaint = "Rows with early events get the lower risks. A risk is 1 - survival."
            require(risks[early, -1].mean() > risks[~early, -1].mean() - 0.05, complaint)
    if hasattr(estimator, "predict_path"):
        with fit.rule("path"):
            _check_path(fit, model)
    if hasattr(estimator, "contributions"):
        with fit.rule("contributions"):
            _check_contributions(fit, estimator)


def _check_path(fit: _Fit, model: Model, **weights: Floats) -> None:
    path, example = model.path, fit.example
    if model.prespecified:  # it may share a class with penalised models
        return
    if path is None:
        raise AutoMLError("The estimator has `predict_path`, so give its Model a `path`.")
    X, y, new, task, present = example.X, example.y, example.X_new, example.task, example.present
    outputs = calls.predict_path(fit.new(), X, y, new, path.values, task, present, **weights)
    for value, output in zip(path.values, outputs, strict=True):
        plain = replace(fit, params={**fit.params, path.name: value}).new_output(**weights)
        complaint = f"`predict_path` and a plain fit differ at {path.name}={value!r}."
        require_close(output, plain, complaint, SOLVER)


def _check_contributions(fit: _Fit, estimator: Any) -> None:
    example, classes = fit.example, len(fit.example.task.classes)
    intercept, terms = estimator.contributions(example.X_new)
    shapes = np.shape(intercept), np.shape(terms)
    expected = (classes,), (*example.X_new.shape, classes)
    require(shapes == expected, f"The intercept and terms have shapes {shapes}, not {expected}.")
    everything = np.arange(example.X.shape[1])
    for columns in (everything, everything[:1], everything[1::2]):
        plain = replace(fit, example=example.only(columns)).new_output()
        summed = softmax(intercept + terms[:, columns].sum(axis=1), axis=1)
        complaint = "The terms of some columns do not add up to a plain fit to those columns."
        require_close(summed, plain, complaint)


def _check_scores(scorer: FeatureScorer, example: Example) -> None:
    case, folds = Case(scorer, f"on {example.description}"), np.arange(ROWS) % FOLDS
    splits = [(np.flatnonzero(folds != f), np.flatnonzero(folds == f)) for f in range(FOLDS)]
    rows = TrainingRows(
        X=example.X,
        y=example.y,
        classes=example.task.classes,
        groups=None,
        columns=example.columns,
        options=scorer.options,
        folds=lambda: splits,
    )
    everything = np.arange(example.X.shape[1])
    givens = [calls.NO_FEATURES, np.array([SIGNAL]), everything]

    def scores_of(rows: TrainingRows, candidates: Ints = everything) -> Floats:
        """(givens, candidates) each from a new preparation."""
        return np.array([ask(scorer.prepare(rows), candidates, given) for given in givens])

    def ask(score: Score, candidates: Ints, given: Ints) -> Floats:
        return calls.checked_scores(score, candidates.copy(), given.copy())

    with _unchanged(case, rows.X, rows.y) as (X, y), case.rule("runs"):
        score = scorer.prepare(replace(rows, X=X, y=y))
        require(callable(score), "`prepare` must return a function of (candidates, given).")
        answers = [np.array(score(everything.copy(), given.copy())) for given in givens]
    with case.rule("shape"):
        for answer in answers:
            complaint = f"The scores have shape {answer.shape}, not {everything.shape}."
            require(answer.shape == everything.shape, complaint)
    with case.rule("valid scores"):
        scores = np.array([ask(score, everything, given) for given in givens])
    with case.rule("read-only input"):
        again = scores_of(rows)
    with case.rule("repeatable"):
        complaint = "The same question has two answers. Fix any seed, and check what it caches."
        require_close([again, scores], [answers, answers], complaint)
    with case.rule("independent candidates"):
        complaint = "A candidate's score depends on which others are asked about."
        require_close(scores_of(rows, everything[::-2]), scores[:, ::-2], complaint)
    if not scorer.conditional:
        with case.rule("conditional"):
            complaint = "`given` changes its scores, so set `conditional=True`."
            require_close(scores[1:], [scores[0], scores[0]], complaint)
    with case.rule("higher is better"):
        by_chance = scores_of(replace(rows, y=_shuffled(rows.y)))
        complaint = "A telling column scores higher once the target is shuffled. Negate the scores."
        require(scores[0, SIGNAL] >= by_chance[0, SIGNAL] - ROUNDING, complaint)
    if scorer.weighted:
        with case.rule("weights"):
            _check_weights(lambda weights: scores_of(replace(rows, weights=weights)))
    if rows.classes:
        with Case(scorer, f"{case.situation}, one of which has no rows").rule("absent class"):
            scores_of(replace(rows, y=calls.read_only(rows.y + 1), classes=("_", *rows.classes)))


def _check_weights(output_with: Callable[[Floats], Floats]) -> None:
    complaint = "Uneven weights change nothing. Use them, or leave `weighted` unset."
    require(not np.array_equal(output_with(WEIGHTS), output_with(np.ones(ROWS))), complaint)


def _shuffled(y: Targets) -> Targets:
    return np.asarray(calls.read_only(np.random.default_rng(0).permutation(y)))


@contextmanager
def _unchanged(case: Case, *inputs: Matrix) -> Iterator[list[Matrix]]:
    """Gives writable copies, so that a write is reported as such and not as a crash."""
    copies = [deepcopy(array) for array in inputs]
    yield copies
    with case.rule("unchanged input"):
        for before, after in zip(map(calls.dense, inputs), map(calls.dense, copies), strict=True):
            same = np.array_equal(before, after, equal_nan=not before.dtype.names)
            require(same, "It wrote to an array that it was given. Work on a copy.")
