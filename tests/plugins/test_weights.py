"""A row with a weight of n counts as n copies of it."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse as sp

from automl_core.plugin import TrainingRows
from censored import outcomes
from plugins.builtin import (
    MODELS,
    SCORERS,
    TRANSFORMERS,
    codes,
    columns,
    estimator,
    folds,
    middles,
    quantities,
)

BAYES = [name for name in MODELS if name.endswith("_nb")]


def copies(rows):
    """Each row's weight, and the rows repeated that often."""
    weights = np.random.default_rng(0).integers(1, 5, rows)
    return weights.astype(float), np.repeat(np.arange(rows), weights)


def censored_times(log_hazards):
    rng = np.random.default_rng(0)
    times = rng.exponential(np.exp(log_hazards.mean() - log_hazards))
    ends = rng.uniform(0, 4, len(times))
    return outcomes(times <= ends, np.minimum(times, ends).round(2))


def start(name, task, width, **params):
    model = MODELS[name]
    levels = [0] * width if model.input == "values" else None
    return estimator(name, task, levels, **middles(model) | params)


@pytest.mark.parametrize("name", BAYES)
def test_naive_bayes(name):
    X, y = codes(3)
    weights, repeated = copies(len(y))
    weighted, copied, plain = (
        start(name, "classification", 5, temperature=1.0).fit(*rows).predict_proba(X)
        for rows in ((X, y, weights), (X[repeated], y[repeated]), (X, y))
    )
    assert weighted == pytest.approx(copied)
    assert weighted != pytest.approx(plain, abs=0.01)


@pytest.mark.parametrize(
    ("name", "task", "form"),
    [
        (name, task, form)
        for name, scorer in SCORERS.items()
        for task in scorer.tasks
        for form in [np.array, sp.csr_array][: 1 + scorer.sparse]
        if (scorer.input, task) != ("bins", "regression")  # its quartiles are those of the rows
    ],
)
def test_scorers(name, task, form):
    record, (X, y) = SCORERS[name], codes(3, (2, 3, 4, 3, 2) * 4)
    X = X if record.input == "bins" else X.astype(float)
    targets = {"classification": y, "regression": y + X[:, 1] / 3, "survival": censored_times(y)}
    weights, repeated = copies(len(y))

    def scores(rows, weights=None):
        splits = [[np.flatnonzero(np.isin(rows, side)) for side in f] for f in folds(len(y))]
        training = TrainingRows(
            X=form(X[rows]),
            y=targets[task][rows],
            classes=("a", "b", "c") if task == "classification" else (),
            groups=None,
            columns=columns([4 * (record.input == "bins")] * X.shape[1]),
            options=record.options,
            folds=lambda: splits,
        )
        score = record.prepare(replace(training, weights=weights))
        return [score(np.arange(X.shape[1]), given) for given in (np.arange(0), np.array([1]))]

    weighted = np.array(scores(np.arange(len(y)), weights))
    assert weighted == pytest.approx(np.array(scores(repeated)), abs=1e-7)
    assert weighted != pytest.approx(np.array(scores(np.arange(len(y)))), abs=1e-7)


@pytest.mark.parametrize("name", TRANSFORMERS)
def test_transformers(name):
    record, (X, y) = TRANSFORMERS[name], quantities(2)
    if record.input == "values":
        X[np.random.default_rng(0).random(X.shape) < 0.2] = np.nan
    weights, repeated = copies(len(y))
    weighted, copied, plain = (
        np.abs(record.build({**record.options, "components": 2}).fit(*rows).transform(X))
        for rows in ((X, y, weights), (X[repeated], y[repeated]), (X, y))
    )
    assert weighted == pytest.approx(copied)
    assert weighted != pytest.approx(plain, abs=0.01)


FLEXIBLE = {
    "gradient_boosting": {"rounds": 40, "depth": 2, "learning_rate": 0.3, "bins": 256},
    "extra_trees": {"min_samples_leaf": 1},
    "network": {"epochs": 20, "units": 16},
    "learned_kernel": {"lambda": 1.0},
}


@pytest.mark.parametrize("task", ["classification", "regression"])
@pytest.mark.parametrize("name", FLEXIBLE)
def test_flexible_models_predict_for_the_population_that_the_weights_stand_for(name, task):
    """Where x > 0, half the rows are cases, but each stands for a ninth as many as a control."""
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(600, 6)), rng.integers(2, size=600)
    weights = np.where((X[:, 0] > 0) & (y == 1), 1, 9)
    model = start(name, task, 6, random_state=0, **FLEXIBLE[name])
    model.fit(X, y if task == "classification" else y + 0.0, weights / weights.mean())
    X = rng.normal(size=(600, 6))
    risks = model.predict_proba(X)[:, 1] if task == "classification" else model.predict(X)
    assert risks[X[:, 0] > 0.7].mean() == pytest.approx(0.1, abs=0.15 if "trees" in name else 0.1)
    assert risks[X[:, 0] < -0.7].mean() == pytest.approx(0.5, abs=0.1)


@pytest.mark.parametrize("task", ["classification", "regression", "survival"])
def test_boosting_on_a_few_rows_is_that_on_their_copies(task):
    X, y = codes(2, (2, 2, 2), rows=40)
    y = {"classification": y, "regression": y + 0.0, "survival": censored_times(y)}[task]
    weights, repeated = copies(len(y))
    params = {"rounds": 300, "depth": 3, "learning_rate": 0.3, "random_state": 0}

    def output(*rows):
        model = start("gradient_boosting", task, 3, **params, leaf_penalty=0.1).fit(*rows)
        if task == "survival":
            return model.predict_risk(X + 0.0, np.array([0.5]))
        return getattr(model, "predict" if task == "regression" else "predict_proba")(X + 0.0)

    weighted = output(X + 0.0, y, weights)
    assert weighted == pytest.approx(output(X[repeated] + 0.0, y[repeated]), abs=0.01)
    assert weighted != pytest.approx(output(X + 0.0, y), abs=0.03)
