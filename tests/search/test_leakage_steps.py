"""Rewriting an outer fold's held-out rows must change nothing that the fold learns.

To add a step that learns, give `STEPS` the settings that use it and a variant of it that leaks.
"""

from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

from automl_core.core.trials import Choice
from automl_core.plugin import calls, encoding
from automl_core.plugin.encoding import Encoder
from automl_core.search import choice, nested
from automl_core.search.choice import mean_of
from automl_core.search.inner import InnerFolds
from automl_core.search.nested import run_search
from automl_core.search.plan import Plan
from automl_core.search.space import Space
from automl_core.search.trials import Search
from automl_core.tasks import censoring, classification, survival, threshold
from automl_core.tasks.calibration import Calibration
from automl_core.tasks.regression import Regression, ValueDecision
from automl_plugins.bayes.discrete import Bernoulli
from automl_plugins.bayes.pairs import Pairwise
from automl_plugins.linear import score_model
from automl_plugins.linear.bases import Laplace, Polynomial, Radial
from automl_plugins.linear.cox import BaselineHazard, PartialLikelihood
from automl_plugins.linear.estimators import LeastSquares
from automl_plugins.numerics import column_moments
from automl_plugins.smooth import kernel
from automl_plugins.smooth.network import Ramps
from automl_plugins.transformers import IterativeImputer, PrincipalComponents
from automl_plugins.trees import inputs
from automl_plugins.trees.extra import ExtraTrees
from censored import outcomes
from plugins.builtin import MODELS, SCORERS
from search.engine import FIRST, QUICK_MODELS, dataset, plan_for

ROWS = 72
PROBES = 4  # held-out rows whose cells stay, so that their predictions must stay too


def table_with(text, task, rewritten=()):
    rng = np.random.default_rng(0)
    y = (np.arange(ROWS) % 3 == 0).astype(int)
    X = rng.normal(size=(ROWS, 4)) + np.outer(y, [1.5, 1, 0, 0])
    X[:, 1] += 0.6 * X[:, 0]
    X[::7, 3] = np.nan
    colours = [("red", "green", "blue")[at] for at in y + rng.integers(2, size=ROWS)]
    notes = [" ".join(f"w{word}" for word in 3 * label + rng.integers(9, size=5)) for label in y]
    for row in rewritten:
        y[row] = 1 - y[row]
    for row in rewritten[PROBES:]:
        X[row] = rng.normal(size=4) * [9, 9, 0, 0] + rng.choice([-9, 9]) * np.array([0, 0, 1, 1])
        colours[row], notes[row] = "amber", f"aardvark w3 w{row}"
    words = {"note": notes} if text else None
    if task == "regression":
        y = 1 + y + np.sin(np.arange(ROWS)) / 4
    if task == "survival":
        y = outcomes((np.arange(ROWS) % 4 > 0) | (y > 0), 3 - y + np.sin(np.arange(ROWS)).round(1))
    return dataset(X + 50, y, categorical={"colour": colours}, text=words)  # counts are positive


def encoder_leak(*fields):
    def leak(patch, data, held_out):
        fit = Encoder.fit

        def partly_on_every_row(table, *rest):
            everything = fit(data.table, *rest)
            return replace(fit(table, *rest), **{f: getattr(everything, f) for f in fields})

        patch(Encoder, "fit", partly_on_every_row)

    return leak


def bin_edges_leak(patch, data, held_out):
    edges = encoding._bin_edges
    patch(encoding, "_bin_edges", lambda values: edges(data.table.numbers))


def indicators_leak(patch, data, held_out):
    """Marks the columns in which a held-out row is missing."""
    fit, gaps = Encoder.fit, np.isnan(data.table.numbers[held_out[PROBES:]]).any(axis=0)
    patch(Encoder, "fit", lambda *given: replace(fit(*given), flagged=np.flatnonzero(gaps)))


def binary_cuts_leak(patch, data, held_out):
    patch(Bernoulli, "_binary", lambda self, X: every_row(data, X).max(axis=0) / 4 < X)


def linear_start_leak(patch, data, held_out):
    """Centres the linear model's columns on every row's means."""
    patch(inputs, "column_moments", lambda *_: column_moments(data.table.numbers, np.ones(ROWS)))


def temperature_leak(patch, data, held_out):
    """Divides the log likelihood by the ratio of the classes among every row."""
    steps, ratio = Space.steps, float((1 - data.y.mean()) / data.y.mean())

    def tempered(space, candidate):
        first, *rest = steps(space, candidate)
        return [replace(first, params={**first.params, "temperature": ratio})] if rest else [first]

    patch(Space, "steps", tempered)


def basis_leak(basis):
    def leak(patch, data, held_out):
        fit, X = basis.fit, Encoder.fit(data.table, "standardised").transform(data.table)
        patch(basis, "fit", lambda self, own, strata: fit(self, X[:, : own.shape[1]], data.y))

    return leak


def every_row(data, like):
    """The standardised columns of the whole table, as many as a fold's matrix has."""
    return Encoder.fit(data.table, "standardised").transform(data.table)[:, : like.shape[1]]


def ramps_leak(patch, data, held_out):
    fit = Ramps.fit
    patch(Ramps, "fit", lambda X: fit(every_row(data, X)))


def metric_leak(patch, data, held_out):
    learn, targets = kernel.learn_metric, data.y[:, None] - data.y.mean()
    patch(kernel, "learn_metric", lambda X, _, *rest: learn(every_row(data, X), targets, *rest))


def thresholds_leak(patch, data, held_out):
    fit = ExtraTrees.fit
    patch(ExtraTrees, "fit", lambda self, X, y: fit(self, every_row(data, X), data.y))


def pairs_leak(patch, data, held_out):
    pick, X = Pairwise._most_dependent, Encoder.fit(data.table, "bins").transform(data.table)

    def on_every_row(self, own, y, weights):
        return pick(self, np.minimum(X, self.widths - 1), data.y, None)

    patch(Pairwise, "_most_dependent", on_every_row)


def threshold_leak(patch, data, held_out):
    patch(classification, "best_multipliers", lambda *_: 1 / np.bincount(data.y))


def cut_off_leak(label):
    """Finds the share of this class among every row's risks, by a model of all the rows."""

    def leak(patch, data, held_out):
        X, finding = (
            Encoder.fit(data.table, "standardised").transform(data.table),
            threshold._finding,
        )
        risks = LogisticRegression().fit(X, data.y).predict_proba(X)[:, label]
        wanted, weights = data.y == label, np.ones(ROWS)
        patch(threshold, "_finding", lambda share, *_: finding(share, wanted, risks, weights))

    return leak


def choice_leak(among, count):
    """Picks the trials that do best on the held-out rows."""

    def leak(patch, data, held_out):
        test = data.take(held_out)

        def winners(search):
            def loss(trial):
                output = search.fitter.predict(search.fitter.fit(trial.candidate), test.table)
                return search.fitter.fit(trial.candidate).task.squared_errors(test.y, output).mean()

            return mean_of(*sorted(among(search), key=loss)[:count])

        patch(nested, "choose", winners)

    return leak


def weights_leak(patch, data, held_out):
    """Weights the chosen trials by how well they do on the held-out rows."""
    test, choose = data.take(held_out), nested.choose

    def reweighted(search):
        blend = choose(search)
        outputs = [search.output(trial, test.table) for trial in blend.trials]
        losses = [search.space.task.squared_errors(test.y, output).mean() for output in outputs]
        return Choice(blend.trials, tuple(1 / np.array(losses)))

    patch(nested, "choose", reweighted)


def rounds_leak(patch, data, held_out):
    """Stops boosting where the held-out rows do best."""
    test, path = data.take(held_out), InnerFolds.path

    def stopped_early(inner, candidate):
        found = path(inner, candidate, beyond=3)
        outputs = inner.fitter_for(inner.data).predict_path(found.steps, test.table)
        losses = [((output[:, 1] - test.y) ** 2).mean() for output in outputs]
        return replace(found, best=int(np.argmin(losses)))

    patch(InnerFolds, "path", stopped_early)


def calibration_leak(patch, data, held_out):
    fit = Calibration.fit

    def to_every_row_s_shares(y, output, weights, slope):
        return replace(fit(y, output), offsets=np.log(np.bincount(data.y)))

    patch(Calibration, "fit", to_every_row_s_shares)


def prevalence_leak(patch, data, held_out):
    """Weighs each class by its count among all the rows."""
    counts = np.bincount(data.y)
    patch(Space, "weighted", lambda _, rows: rows.having(weights=1 / counts[rows.y]))


def floor_leak(patch, data, held_out):
    patch(Regression, "decide", lambda *_: ValueDecision(float(data.y.mean() + 1)))


def censoring_leak(patch, data, held_out):
    curve = censoring.still_followed
    patch(censoring, "still_followed", lambda y, times, weights: curve(data.y, times))
    patch(survival, "_brier_terms", survival._brier_terms.__wrapped__)


def baseline_hazard_leak(patch, data, held_out):
    fit, loss = BaselineHazard.fit, PartialLikelihood(data.y)
    patch(BaselineHazard, "fit", lambda _, scores: fit(loss, np.resize(scores, ROWS)))


def boosted_hazard_leak(patch, data, held_out):
    """Scores the training rows against every row's times."""

    def of_every_row(y, weights):
        return PartialLikelihood(np.resize(data.y, len(y)), weights)

    patch(score_model, "PartialLikelihood", of_every_row)


def risk_calibration_leak(patch, data, held_out):
    patch(survival, "_calibration", lambda *_: (1.0, data.y["event"].mean()))


def simple_leak(patch, data, held_out):
    test = data.take(held_out)

    def best_when_held_out(search):
        def loss(trial):
            return search.space.task.squared_errors(test.y, search.output(trial, test.table)).mean()

        return mean_of(min(search.ranked(), key=loss))

    patch(nested, "choose_simple", best_when_held_out)


def search_leak(patch, data, held_out):
    search = Plan.search
    patch(Plan, "search", lambda plan, train, *rest: search(plan, data, *rest))


def term_weights_leak(patch, data, held_out):
    """Keeps the fold's vocabulary, with every row's inverse document frequencies."""
    fit, documents = Encoder.fit, (data.table.sparse > 0).sum(axis=0)

    def weighted_by_every_row(table, *rest):
        encoder = fit(table, *rest)
        return replace(encoder, scales=1 + np.log(ROWS / documents[encoder.known]))

    patch(Encoder, "fit", weighted_by_every_row)


def margin_leak(patch, data, held_out):
    """Takes a trial as close to the best by a margin that is the best one's held-out loss."""
    test = data.take(held_out)

    def close_to(best, search):
        loss = ((search.output(best, test.table)[:, 1] - test.y) ** 2).mean()
        return lambda score: score.value <= best.inner.value + loss / 2

    patch(choice, "_close_to", close_to)


def sample_leak(patch, data, held_out):
    sample = Space.sample
    patch(Space, "sample", lambda space, train, *rest: sample(space, data, *rest))


def target_scale_leak(patch, data, held_out):
    """Scales the target by every row's spread, which changes what an L1 penalty drops."""
    path = LeastSquares._path

    def rescaled(self, X, loss, values):
        return path(self, X, loss, [value * data.y.std() / self.unit for value in values])

    patch(LeastSquares, "_path", rescaled)


def scores_leak(patch, data, held_out):
    scores = calls.feature_scores

    def of_every_row(scorer, rows, encoder):
        return scores(scorer, replace(rows, X=encoder.transform(data.table), y=data.y), encoder)

    patch(calls, "feature_scores", of_every_row)


def transformer_leak(kind, input):
    def leak(patch, data, held_out):
        fit, X = kind.fit, Encoder.fit(data.table, input).transform(data.table)
        patch(kind, "fit", lambda self, given, y: fit(self, X[:, : given.shape[1]], data.y))

    return leak


def only(*models, **settings):
    return {"models": models, "strategies": ("all",)} | settings


SELECTING = {
    "models": ("l2_logistic",),
    "scorers": ("f_test", "mutual_information", "cv_accuracy"),
    "strategies": ("top_k", "forward", "backward"),
    "trials": 10,
}
SLOW = {"learning_rate": 0.05, "linear_share": 0.0, "depth": 2}
STEPS = {
    "scaling": (only("l2_logistic"), encoder_leak("numeric")),
    "levels": (only("gaussian_nb", "multinomial_nb"), encoder_leak("levels")),
    "vocabulary": (only("multinomial_nb", text=True), encoder_leak("known", "scales")),
    "term weights": (only("l2_logistic", text=True), term_weights_leak),
    "bins": (only("categorical_nb"), bin_edges_leak),
    "missing indicators": (only("l2_logistic", trials=1), indicators_leak),
    "binary cuts": (only("bernoulli_nb", trials=1), binary_cuts_leak),
    "boosting's linear start": (only("gradient_boosting", trials=1), linear_start_leak),
    "pairs": (only("pairwise_nb", params={"pairwise_nb": {"count": 1}}), pairs_leak),
    "landmarks": (
        only("l2_logistic_rbf", params={"l2_logistic_rbf": {"landmarks": 10}}),
        basis_leak(Radial),
    ),
    "relevance": (only("l2_logistic_laplace", trials=1), basis_leak(Laplace)),
    "ramps": (only("network", trials=1, params={"network": {"epochs": 3}}), ramps_leak),
    "learned metric": (only("learned_kernel", trials=1), metric_leak),
    "random thresholds": (
        only("extra_trees", trials=1, params={"extra_trees": {"n_estimators": 3}}),
        thresholds_leak,
    ),
    "monomials": (only("l2_logistic_poly", trials=1), basis_leak(Polynomial)),
    "best trial": (only("mixed_nb", trials=6), choice_leak(Search.ranked, 1)),
    "temperature": (only("mixed_nb", trials=1), temperature_leak),
    "threshold": (only("mixed_nb", metric="balanced_accuracy"), threshold_leak),
    "sensitivity": (only("l2_logistic", threshold="sensitivity:0.8"), cut_off_leak(1)),
    "specificity": (
        only("l2_logistic", metric="auc", threshold="specificity:0.8"),
        cut_off_leak(0),
    ),
    "blend": (only("mixed_nb", "l2_logistic", blend=2), choice_leak(Search.best_of_each_model, 2)),
    "blend weights": (only("mixed_nb", "l2_logistic", blend=None), weights_leak),
    "boosting rounds": (
        only("gradient_boosting", trials=1, params={"gradient_boosting": SLOW}),
        rounds_leak,
    ),
    "calibration": (only("l2_logistic", metric="auc"), calibration_leak),
    "prevalence": (only("l2_logistic", prevalence=0.5), prevalence_leak),
    "floor": (only("ridge", task="regression"), floor_leak),
    "censoring curve": (only("l2_cox", task="survival", trials=1), censoring_leak),
    "baseline hazard": (only("l2_cox", task="survival", trials=1), baseline_hazard_leak),
    "boosted baseline hazard": (
        only("gradient_boosting", task="survival", trials=1),
        boosted_hazard_leak,
    ),
    "risk calibration": (
        only("l2_cox", task="survival", metric="concordance", trials=1),
        risk_calibration_leak,
    ),
    "simple model": (only("l1_logistic", "l2_logistic"), simple_leak),
    "simplest": (only("mixed_nb", "l2_logistic", select="simplest"), margin_leak),
    "sampled rows": (only("mixed_nb", search_rows=30), sample_leak),
    "target scale": (only("lasso", task="regression"), target_scale_leak),
    "features": (SELECTING, scores_leak),
    "proposals": (only("mixed_nb", trials=4), search_leak),
    "principal components": (
        only("l2_logistic", preprocess=("pca",), params={"pca": {"components": 2}}),
        transformer_leak(PrincipalComponents, "standardised"),
    ),
    "imputation": (
        only("l2_logistic", preprocess=("iterative_imputation",)),
        transformer_leak(IterativeImputer, "values"),
    ),
}


def before_and_after(settings, leak=lambda patch, data, held_out: None):
    """All that the first fold learns, from the table and from the table rewritten."""
    settings = dict(settings)
    table = partial(table_with, settings.pop("text", False), settings.pop("task", None))
    plan = plan_for(table(), **settings)
    held_out = plan.splits[FIRST][1]
    for data in (table(), table(held_out)):
        with pytest.MonkeyPatch.context() as patcher:
            leak(patcher.setattr, data, held_out)
            result = run_search(plan, data, FIRST)
        assert [trial.failure for trial in result.trials if trial.failure] == []
        predictions = {"winners": result.choice.held_out, **result.families}
        predictions |= {"simple": result.simple.held_out} if result.simple else {}
        probes = {
            name: [
                a[:PROBES].round(12).tolist()
                for a in (own.predicted, own.probabilities)
                if a is not None
            ]
            for name, own in predictions.items()
        }
        chosen = [vars(own) | {"held_out": None} for own in (result.choice, result.simple) if own]
        yield result.trials, chosen, probes


@pytest.mark.parametrize("step", STEPS)
def test_rewriting_held_out_rows_changes_nothing_that_is_learned(step):
    before, after = before_and_after(STEPS[step][0])
    assert before == after


def test_no_two_steps_share_a_twin():
    assert len({leak for _, leak in STEPS.values()}) == len(STEPS)


@pytest.mark.parametrize("name", QUICK_MODELS)
def test_rewriting_held_out_rows_changes_nothing_that_any_model_learns(name):
    before, after = before_and_after(only(name, task=MODELS[name].tasks[0], trials=1))
    assert before == after


@pytest.mark.parametrize("name", SCORERS)
def test_rewriting_held_out_rows_changes_nothing_that_any_scorer_learns(name):
    task = SCORERS[name].tasks[0]
    model = "l2_cox" if task == "survival" else "bernoulli_nb"
    settings = {"models": (model,), "scorers": (name,), "strategies": ("top_k",), "task": task}
    before, after = before_and_after(settings | {"text": SCORERS[name].sparse})
    assert before == after


@pytest.mark.parametrize("step", STEPS)
def test_rewriting_held_out_rows_catches_a_leak(step):
    before, after = before_and_after(*STEPS[step])
    assert before != after
