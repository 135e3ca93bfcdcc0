import json
from pathlib import Path

import optuna
import pytest

from report.runs import SELECTING, TWO, search, table

FRAGILE = """
from automl_core.plugin import Model, hookimpl

@hookimpl
def automl_models():
    return [Model(name="fragile", build=lambda params: 1 / 0, options={"kind": "any"})]
"""


@pytest.mark.parametrize(("metric", "direction"), [("brier", "MINIMIZE"), ("auc", "MAXIMIZE")])
def test_optuna_reads_every_trial_of_every_search(automl, metric, direction):
    Path("fragile.py").write_text(FRAGILE)
    flags = [*TWO, "--plugin", "fragile.py", "--model", "fragile", "--outer", "1x2"]
    search(automl, table(shift=1), *flags, *SELECTING, "--metric", metric)
    Path("fragile.py").unlink()
    automl("export", 1, "--optuna", "studies.db")
    assert not Path("run-1").exists()

    storage = optuna.storages.RDBStorage("sqlite:///studies.db")
    names = {None: "run 1, final search"} | {f: f"run 1, repeat 1, fold {f}" for f in (1, 2)}
    assert set(optuna.get_all_study_names(storage)) == set(names.values())
    studies = {f: optuna.load_study(study_name=name, storage=storage) for f, name in names.items()}
    assert {study.direction.name for study in studies.values()} == {direction}
    trials = json.loads(automl("trials", 1, "--json").stdout)
    assert sum(len(study.trials) for study in studies.values()) == len(trials)
    assert any(trial["failure"] for trial in trials)
    for trial in trials:
        own = studies[trial["outer_fold"]].trials[trial["trial"]]
        assert (own.value, own.state.name == "FAIL") == (
            trial["inner_score"],
            bool(trial["failure"]),
        )
        expected = {
            name: trial[name] for name in ("model", "strategy", "scorer", "k") if trial[name]
        }
        expected |= {f"{trial['model']}.{name}": value for name, value in trial["params"].items()}
        assert own.params == expected
        assert own.user_attrs.get("winner") == trial["winner"]


def test_the_studies_replace_no_file(automl):
    search(automl, table(), "--model", "gaussian_nb", "--outer", "none")
    before = Path("automl.db").read_bytes()
    assert "exists already" in automl("export", 1, "--optuna", "automl.db", status=1).stderr
    assert Path("automl.db").read_bytes() == before
