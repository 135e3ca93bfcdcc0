from dataclasses import replace

import numpy as np
import pytest
from sqlalchemy import func, select

from automl_core import AutoMLError
from automl_core.core.outcome import Permutation
from automl_core.core.records import CurvePoint
from automl_core.store.database import open_database
from automl_core.store.features import load_permutations, save_permutation
from automl_core.store.liveness import claim
from automl_core.store.models import load_curves, load_recipe, replace_curves
from automl_core.store.query import run_query
from automl_core.store.runs import delete_run, find_run, list_runs
from automl_core.store.schema import metadata
from automl_core.store.trials import list_trials
from store import samples


@pytest.fixture
def database(location):
    return open_database(location, create=True)


def row_counts(database):
    with database.reading() as connection:
        return {
            name: connection.scalar(select(func.count()).select_from(table))
            for name, table in metadata.tables.items()
        }


def exactly(value):
    """A form in which records compare equal only if their arrays have the same bits."""
    if isinstance(value, np.ndarray):
        return value.dtype, value.shape, value.tobytes()
    if isinstance(value, dict):
        return [(key, exactly(item)) for key, item in value.items()]
    return exactly(vars(value)) if hasattr(value, "__dataclass_fields__") else value


@pytest.mark.parametrize("classes", [samples.CLASSES, {}], ids=["classification", "regression"])
def test_searches_load_back_exactly(database, classes):
    run = samples.store_run(database, classes, finish=False)
    assert run.read(load_recipe) == samples.RECIPE
    assert list(map(exactly, run.searches)) == list(map(exactly, samples.results(classes)))
    assert run.setup == samples.setup(classes)


def test_a_summary_holds_the_outcome_and_the_final_choice(database):
    run = samples.store_run(database)
    summary = run.summary
    assert summary.outcome == samples.OUTCOME
    [evaluation] = summary.evaluations
    assert evaluation == replace(samples.TEST, number=1, evaluated_at=evaluation.evaluated_at)
    assert summary.test == samples.TEST.outcome.estimates
    assert summary.choice.trials == (samples.TRIALS[1],)
    assert (summary.trials, run.status) == (12, "complete")
    assert run.estimate == samples.OUTCOME.estimates["auc"]


def test_the_views_hold_names_and_only_the_nested_estimates(database):
    samples.store_run(database)
    samples.store_run(database, finish=False)
    assert run_query(database, "SELECT * FROM run_results ORDER BY metric").rows == [
        (1, "auc", 0.8, 0.6, 0.9, 0.5),
        (1, "error", 0.2, 0.1, 0.4, 0.55),
    ]
    sql = """SELECT outer_repeat, outer_fold, model, scorer, strategy, k, params, metric,
             inner_score, inner_low, inner_high FROM trial_results WHERE run_id = 1 AND winner = 2
             AND outer_fold = 2 AND model LIKE '%a%'"""
    params = '{"λ": 0.3333333333333333, "on": true}'
    assert run_query(database, sql).rows == [
        (1, 2, "a", "f", "top_k", 2, params, "auc", 0.9, 0.8, 1)
    ]
    labels = run_query(database, "SELECT DISTINCT actual_label FROM held_out").rows
    assert {label for (label,) in labels} == set(samples.CLASSES)


def test_trials_come_best_first_whichever_way_the_metric_points(database):
    run = samples.store_run(database)
    with database.reading() as connection:
        page = list_trials(connection, run, limit=5)
        of_b = list_trials(connection, run, models=["b"], order="score", offset=2, limit=2)
    assert [(t.fold, t.trial.number) for t in page] == [
        (None, 1), (None, 3), (None, 0), (None, 2), (1, 3),
    ]  # fmt: skip
    assert [(t.fold, t.trial.number) for t in of_b] == [(2, 3), (None, 2)]


def test_curves_are_replaced_by_kind(database):
    run = samples.store_run(database)
    first = CurvePoint("learning", "a", "rows", 10, "held_out", "error", 0.3)
    with database.writing() as connection:
        replace_curves(connection, run, [first])
        replace_curves(connection, run, [replace(first, x=20)])
        assert load_curves(connection, run) == (*samples.FINAL.curves, replace(first, x=20))


def test_chance_is_the_frequency_of_the_equally_ranked_feature_under_shuffling(database):
    run = samples.store_run(database)
    shuffles = [Permutation(1, 0.5, {"p": 0.5, "q": 1.0}), Permutation(2, 0.4, {"r": 0.5})]
    assert {feature.chance for feature in run.features()} == {None}
    with run.writing() as connection:
        for shuffle in shuffles:
            save_permutation(connection, run, shuffle)
    assert run.read(load_permutations) == shuffles
    features = run.features()
    assert [(f.name, f.in_model, f.frequency, f.chance) for f in features] == [
        ("x", True, 1.0, 0.75),
        ("colour", True, 0.0, 0.0),
        ("only1", False, 0.5, 0.25),
        ("only2", False, 0.5, 0.25),
    ]


def test_deleting_removes_one_run_whole_and_its_number_is_not_reused(database):
    def store():
        run = samples.store_run(database)
        with database.writing() as connection:
            save_permutation(connection, run, Permutation(1, 0.5, {}))
        return run.id

    store()
    before = row_counts(database)
    assert all(before.values())
    second = store()
    with database.writing() as connection:
        delete_run(connection, second)
    assert row_counts(database) == before
    assert store() == 3


def test_a_claimed_run_is_running_and_can_be_neither_claimed_nor_deleted(database):
    for _ in range(2):
        samples.store_run(database, finish=False)
    with database.reading() as connection, claim(connection, 2):
        assert [run.status for run in list_runs(connection)] == ["running", "unfinished"]
        with pytest.raises(AutoMLError, match="still running"):
            delete_run(connection, 2)


@pytest.mark.parametrize("name", ["2", "0", "first", "1; DROP", "9" * 30, "²"])
def test_an_unknown_run_is_refused(tmp_path, name):
    database = open_database(tmp_path / "automl.db", create=True)
    samples.store_run(database)
    with database.reading() as connection, pytest.raises(AutoMLError, match=r"no run|not a run"):
        find_run(connection, name)
