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
    search(automl, table(shift=1), *flags, *SELECTING, "--metric", metric, "--trials", 9)
    Path("fragile.py").unlink()
    automl("export", 1, "--optuna", "studies.db")
    assert not Path("run-1").exists()

    storage = optuna.storages.RDBStorage("sqlite:///studies.db")
    names = {None: "run 1, final search"} | {f: f"run 1, repeat 1, fold {f}" for f in (1, 2)}
    assert set(optuna.get_all_study_names(storage)) == set(names.values())
    studies = {f: optuna.load_study(study_name=name, storage=storage) for f, name in names.items()}
    assert {study.direction.name for study in studies.values()} == {direction}
    trials = json.loads(automl("trials", 1, "--json").stdout)
    stored = {(trial["outer_fold"], trial["trial"]): trial for trial in trials}
    assert any(trial["failure"] for trial in trials)
    for fold, study in studies.items():
        assert len(study.trials) == 9
        assert study.trials[0].distributions["model"].choices[-1] == "fragile"
        for asked in (each for each in study.trials if "repeats" not in each.user_attrs):
            trial = stored.pop((fold, asked.user_attrs["trial"]))
            assert asked.value == trial["inner_score"]
            assert (asked.state.name == "FAIL") == bool(trial["failure"])
            assert asked.user_attrs.get("winner") == trial["winner"]
            assert asked.duration.total_seconds() == pytest.approx(trial["seconds"], abs=1e-3)
            expected = {name: trial[name] for name in ("model", "strategy", "k")}
            expected |= {"preprocess": "none", f"{trial['strategy']}.scorer": trial["scorer"]}
            expected |= {
                f"{trial['model']}.{k}": v for k, v in trial["params"].items() if k != "kind"
            }
            assert asked.params == {name: value for name, value in expected.items() if value}
    assert {trial["origin"] for trial in stored.values()} <= {"baseline", "path"}


def test_the_studies_replace_no_file(automl):
    search(automl, table(), "--model", "gaussian_nb", "--outer", "none")
    before = Path("automl.db").read_bytes()
    assert "exists already" in automl("export", 1, "--optuna", "automl.db", status=1).stderr
    assert Path("automl.db").read_bytes() == before
