"""The two walk-throughs run, in a quick setting, from the patients to their predictions."""

import csv
import re
import shutil
from pathlib import Path

import pandas as pd

from example_scripts import EXAMPLES, example
from scripts import run_script

MODELS = ("l2_logistic", "gaussian_nb")
QUICK = f"--outer 1x3 --trials 2 --jobs 1 --model {' --model '.join(MODELS)}"


def test_the_walk_through_in_the_shell_predicts_the_new_patients(tmp_path, monkeypatch):
    shutil.copytree(EXAMPLES, tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    script = Path("examples/patients.sh").read_text().replace("set -e", "").replace('"$@"', QUICK)
    assert "The model beats the baseline" in run_script(script)
    assert "The model beats the baseline" in Path("report.html").read_text("utf-8")
    predicted, actual = (
        csv.DictReader(Path(name).read_text().splitlines())
        for name in ("predictions.csv", "examples/new_patients.csv")
    )
    pairs = zip(predicted, actual, strict=True)
    assert sum(one["prediction"] == other["diagnosis"] for one, other in pairs) >= 18


def test_the_walk_through_in_python_and_the_queries_on_its_run(tmp_path, capsys):
    db = tmp_path / "automl.db"
    example("patients", "first_month")(tmp_path, models=MODELS, outer=3, trials=6, db=db)
    example("patients", "second_month")(tmp_path)
    printed = capsys.readouterr().out
    assert "The model beats the baseline" in printed
    assert (tmp_path / "gains.png").read_bytes().startswith(b"\x89PNG")
    assert "SELECT" in (tmp_path / "model.sql").read_text("utf-8")
    found, new = map(pd.read_csv, [tmp_path / "predictions.csv", EXAMPLES / "new_patients.csv"])
    assert (found["prediction"] == new["diagnosis"]).sum() >= 17
    assert found["reason_2"].str.contains("the risk by").all()

    estimate, best, wins, optimism, penalties, time, *_ = example("queries", "load")(db).values()
    assert re.search(rf"Nested estimate +{estimate['value'].item():.1%}", printed)
    assert len(best) == 5
    assert best["inner_score"].is_monotonic_increasing
    assert wins["folds"].sum() == 3
    assert optimism["metric"].item() == "brier"
    assert (penalties["lambda"] > 0).all()
    assert time["trials"].sum() > penalties["trials"].sum() > 0
