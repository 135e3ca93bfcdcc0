"""A result follows from the data, the settings and the seed, and from nothing else."""

import json

import numpy as np
import pandas as pd
import pytest

from automl_core.core.options import ReadOptions
from automl_core.core.records import Workers
from automl_core.core.rows import RowInfo
from automl_core.core.table import Dataset, Table
from automl_core.io.files import read_dataset
from automl_core.plugin import TrainingRows, calls
from automl_core.plugin.encoding import Columns, Encoder
from automl_core.search.nested import run_search, run_searches
from automl_core.search.outer import FINAL
from automl_core.search.plan import make_plan
from automl_core.store.database import open_database
from automl_core.store.runs import find_run
from search.engine import built_ins, dataset, plan_for, run
from search.fits import LINEAR, signal

MODELS = ("mixed_nb", "pairwise_nb", "l1_logistic", "l2_logistic_rbf")


def rebuilt_score(row, data, settings):
    """The trial's Brier score from a plain loop: no cache, no path and no shared encoder."""
    registry, plan = built_ins(), make_plan(data, settings, built_ins())
    fold = (row["outer_repeat"], row["outer_fold"])
    data, seed = data.take(plan.splits[fold][0]), plan.seed(fold)
    model, risks = registry.models[row["model"]], np.empty(len(data))
    for fitted, scored in plan.space.folds(data, seed):
        train, test = data.take(fitted), data.take(scored)
        encoder = Encoder.fit(train.table, model.input)
        chosen = encoder.columns_of(_features(row, train, plan.space, seed))
        columns = Columns(encoder.columns.names[chosen], encoder.columns.levels[chosen])
        estimator = calls.new_estimator(model, data.task, json.loads(row["params"]), columns, seed)
        estimator.fit(encoder.transform(train.table)[:, chosen], train.y)
        risks[scored] = estimator.predict_proba(encoder.transform(test.table)[:, chosen])[:, 1]
    return np.mean((risks - data.y) ** 2)


def _features(row, train, space, seed):
    count = len(train.table.layout.features)
    if row["scorer"] is None:
        return np.arange(count if row["strategy"] else 0)
    scorer = built_ins().scorers[row["scorer"]]
    encoder = Encoder.fit(train.table, scorer.input)
    rows = TrainingRows(
        X=encoder.transform(train.table),
        y=train.y,
        classes=train.classes,
        groups=None,
        columns=encoder.columns,
        options=scorer.options,
        folds=lambda: space.folds(train, seed),
    )
    score = calls.feature_scores(scorer, rows, encoder)
    return calls.subset_of_size(built_ins().strategies[row["strategy"]], score, count, row["k"])


@pytest.fixture
def stored(automl, tmp_path):
    """Searches a file, and gives each stored trial's score beside the rebuilt one."""

    def scores(while_searching=lambda patch, data: None):
        X, y = signal(60, 5, shift=1.5)
        X[::9, 1] = np.nan
        frame = pd.DataFrame(X, columns=list("pqrst"))
        frame.assign(colour=np.resize(["red", "red", "blue", "grey", "red"], 60), y=y).to_csv(
            "data.csv", index=False
        )
        data = read_dataset(tmp_path / "data.csv", ReadOptions(target="y")).dataset
        flags = [word for model in MODELS for word in ("--model", model)]
        flags += ["--trials", 16, "--outer", "holdout", "--inner", 2, "--seed", 7, "--jobs", 1]
        with pytest.MonkeyPatch.context() as patcher:
            while_searching(patcher.setattr, data)
            automl("search", "data.csv", "--target", "y", *flags)
        rows = json.loads(automl("query", "SELECT * FROM trial_results", "--json").stdout)
        with open_database("automl.db").reading() as connection:
            settings = find_run(connection, 1).setup.settings
        assert {row["model"] for row in rows} == {"baseline", *MODELS}
        assert len({(row["strategy"], row["scorer"]) for row in rows}) > 3
        return [row["inner_score"] for row in rows], [
            rebuilt_score(r, data, settings) for r in rows
        ]

    return scores


def test_a_stored_trial_can_be_rebuilt_from_its_row_and_the_seed(stored):
    found, rebuilt = stored()
    assert found == pytest.approx(rebuilt, rel=1e-6)


def test_rebuilding_catches_an_encoder_that_saw_the_inner_held_out_rows(stored):
    def leak(patch, data):
        fit = Encoder.fit
        patch(Encoder, "fit", lambda table, *rest: fit(data.table, *rest))

    found, rebuilt = stored(leak)
    assert found != pytest.approx(rebuilt, rel=1e-3)


def held_out_rows(plan):
    return [rows.tolist() for rows in plan.splits.held_out.values()]


def essence(result):
    output = (
        result.choice.document
        if result.choice.document
        else result.choice.held_out.probabilities.tolist()
    )
    return result.trials, result.choice.trials, result.choice.features, output


def test_two_jobs_give_the_result_of_one():
    data = dataset(*signal())
    (one, serial), (two, parallel) = (
        run(data, jobs=jobs, models=("gaussian_nb", "l2_logistic_rbf"), trials=14)
        for jobs in (1, 2)
    )
    assert one == two
    assert list(map(essence, serial)) == list(map(essence, parallel))


def test_a_fold_does_not_depend_on_which_others_have_run():
    data = dataset(*signal())
    plan = plan_for(data, **LINEAR, trials=8)
    *_, last = run_searches(plan, data, Workers())
    others = [fold for fold in plan.folds if fold != (last.repeat, last.fold)]
    [alone] = run_searches(plan, data, Workers(), done=others)
    assert essence(alone) == essence(last)


def test_another_seed_gives_other_folds():
    data = dataset(*signal())
    first, second = (plan_for(data, seed=seed) for seed in (0, 1))
    assert held_out_rows(first) != held_out_rows(second)
    assert len({plan.seed(fold) for plan in (first, second) for fold in plan.folds}) == 8


def test_planning_again_from_resolved_settings_repeats_the_plan():
    data = dataset(*signal())
    plan = plan_for(data, outer="auto", inner=None, trials=None, blend=None)
    again = make_plan(data, plan.settings, built_ins())
    assert again.settings == plan.settings
    assert held_out_rows(again) == held_out_rows(plan)


def test_the_order_of_columns_cannot_break_a_tie():
    X, y = signal(columns=2)
    columns = {"twin_a": X[:, 0], "twin_b": X[:, 0], "noise": X[:, 1]}

    def final(names):
        values = np.column_stack([columns[name] for name in names])
        data = Dataset(Table.build(len(y), numeric=(names, values)), RowInfo(y), ("a", "b"))
        plan = plan_for(data, **LINEAR | {"strategies": ("top_k",)}, select="simplest", trials=6)
        return run_search(plan, data, FINAL)

    forwards, backwards = final(list(columns)), final(list(columns)[::-1])
    assert forwards.choice.features == ("twin_a",)
    assert essence(forwards) == essence(backwards)


def test_the_order_of_flags_changes_nothing():
    data = dataset(*signal())
    assert plan_for(data, models=MODELS[::-1]).settings == plan_for(data, models=MODELS).settings
