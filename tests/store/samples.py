"""Records with every field filled in, and awkward values in them."""

import json
from dataclasses import replace

import numpy as np

from automl_core.core.equation import Equation, Link, Term
from automl_core.core.outcome import (
    Evaluation,
    FeatureStudy,
    MetricInfo,
    Outcome,
    Ranking,
    Shift,
    SimpleOutcome,
    StandIn,
    Subgroup,
)
from automl_core.core.problems import Problem
from automl_core.core.recipe import Recipe
from automl_core.core.records import CurvePoint, Estimate
from automl_core.core.rows import RowInfo
from automl_core.core.settings import Settings
from automl_core.core.trials import Candidate, Choice, HeldOut, SearchResult, Shuffled, Trial
from automl_core.store.evaluations import save_evaluation
from automl_core.store.features import save_study
from automl_core.store.runs import Setup, add_problems, create_run
from automl_core.store.searches import save_search
from automl_core.store.stored import open_run
from automl_core.store.summary import finish_run

RECIPE = Recipe({"x": "numeric"}, codes={"x": (-999.0,)}).dump()
CLASSES = {"'; DROP TABLE runs; --": 4, "007": 3, "é": 2}
NOTICE = Problem.note("few_rows_in_class", "Only 2 rows are 'é'.")
TRIALS = (
    Trial(0, Candidate("baseline", {}), 0, "auc", Estimate(0.5, 0.4, 0.6)),
    Trial(1, Candidate("a", {"λ": 1 / 3, "on": True}, "top_k", "f", np.int64(2)), 2, "auc",
          Estimate(0.9, 0.8, 1.0), seconds=0.25, origin="sampler"),
    Trial(2, Candidate("b", {"n": 10**12}, "all"), 5, "auc", None, "ValueError: no"),
    Trial(3, Candidate("b", {"n": None}, "all"), 5, "auc", Estimate(0.7, 0.6, 0.8)),
)  # fmt: skip
EQUATION = Equation(
    (0.5,),
    (
        Term("colour", "level", (-1e-300,), "red"),
        Term("x", "number", (1 / 7,), missing=2.0, sd=3.0),
    ),
    Link({"score": "log odds of é"}, {"prediction": "score"}, {}, "It is the score."),
    ("é",),
)
STORED = json.loads(json.dumps(EQUATION.dump()))
FINAL = Choice(
    (TRIALS[1],),
    (1.0,),
    ("colour", "x"),
    document={"z": [0.1 + 0.2, 1e-320], "a": "é", "equation": STORED},
    training={"error": 0.0, "auc": 1.0},
    inner={"error": 0.1},
    equation=EQUATION,
    curves=(CurvePoint("path", "a", "λ", 0.1, "inner", "auc", 0.9, 0.8, 1.0),),
)
SIMPLE = Choice(
    (TRIALS[3],),
    (1.0,),
    ("x",),
    document={"b": 1, "equation": STORED},
    training={"error": 0.1},
    inner={"error": 0.2},
    equation=EQUATION,
)
OUTCOME = Outcome(
    "auc",
    {"error": Estimate(0.2, 0.1, 0.4), "auc": Estimate(0.8, 0.6, 0.9)},
    {"error": 0.55, "auc": 0.5},
    "beats_baseline",
    ((3.0, 0.5, 0.5), (0.0, 3.0, 0.0), (1.0, 0.0, 1.0)),
    (
        Ranking("b", Estimate(0.8, 0.6, 0.9), Estimate(0.0, 0.0, 0.0), True, 6),
        Ranking("a", Estimate(0.6, 0.5, 0.7), Estimate(-0.2, -0.3, -0.1), False, 3),
    ),
    (NOTICE,),
    SimpleOutcome({"auc": Estimate(0.7, 0.5, 0.8)}, Estimate(-0.1, -0.3, 0.1)),
    verdicts={"auc": "beats_baseline", "error": "beats_baseline"},
)
METRICS = {
    "error": MetricInfo(name="error", question="answers", role="verdict"),
    "auc": MetricInfo(name="auc", greater_is_better=True),
}
SUBGROUPS = (
    Subgroup("site", "é", 4, {"error": Estimate(0.25, 0.1, 0.6)}, {"error": 0.5, "auc": 0.5}),
    Subgroup("site", "007", 5, {"error": Estimate(0.4, 0.1, 0.7)}, {}),
)
TEST = Evaluation(
    outcome=replace(OUTCOME, leaderboard=(), simple=None, subgroups=SUBGROUPS),
    metrics=METRICS,
    confidence=0.9,
    nested={"auc": Estimate(0.9, 0.8, 1.0)},
    shifts=(Shift("colour", "share", "red", 0.1, 0.5, 0.97),),
    target="y",
    rows=9,
    classes=CLASSES,
    data_path="/later.csv",
    data_hash="def",
    with_search=True,
)

SHUFFLED = Shuffled([1.5, 1.5], {"x": [0.25, -0.5]})
STUDY = FeatureStudy({"x": Estimate(0.2, 0.1, 0.3)}, {}, (), (StandIn("only1", "only2", -0.9),))


def setup(classes=CLASSES):
    settings = Settings(models=("a", "b"), params={"a": {"on": True}}, seed=2**40)
    task = "classification" if classes else "regression"
    return Setup(
        "/data.csv", "abc", task, "y", 9, 5, classes, 3, settings, {}, {"numpy": "2"}, METRICS
    )


def held_out(fold, seed, classes):
    random, rows = np.random.default_rng([fold, seed]), np.array([7, 0, 3])
    if not classes:
        return HeldOut(
            1, fold, rows, RowInfo(random.normal(size=3) * 1e200), random.normal(size=3), None
        )
    actual, predicted = random.integers(3, size=(2, 3))
    return HeldOut(
        1, fold, rows, RowInfo(actual, rows // 2), predicted, random.dirichlet([0.1] * 3, 3)
    )


def results(classes=CLASSES):
    def fold(number):
        own = held_out(number, 0, classes)

        def other(seed):
            answers = held_out(number, seed, classes)
            return replace(own, predicted=answers.predicted, probabilities=answers.probabilities)

        chosen = Choice(
            (TRIALS[3], TRIALS[1]),
            (0.6, 0.4),
            ("x", f"only{number}"),
            1 / 3,
            own,
            shuffled=SHUFFLED,
        )
        simple = Choice((TRIALS[1],), (1.0,), ("x",), 0.25, other(3))
        families = {"b": other(1), "a": other(2)}
        return SearchResult(
            1, number, 6, TRIALS, chosen, simple, (NOTICE,), 0.5, ((2, 3),), families, {5: other(4)}
        )

    return [fold(1), fold(2), SearchResult(None, None, 9, TRIALS, FINAL, SIMPLE, (), 1.0)]


def store_run(database, classes=CLASSES, finish=True):
    with database.writing() as connection:
        run = create_run(connection, setup(classes), RECIPE, None)
        add_problems(connection, run.id, [NOTICE])
        for result in reversed(results(classes)):
            save_search(connection, run, result)
        if finish:
            save_study(connection, run, STUDY)
            save_evaluation(connection, run, TEST, held_out(1, 5, classes), {"site": ["é", "007"]})
            finish_run(connection, run, OUTCOME)
    return open_run(database, run.id, complete=finish)
