"""The page on which one case is typed in."""

import json
from pathlib import Path

import pytest

from service.pages.samples import MARKUP, write_rows


def test_a_typed_case_is_set_against_the_cut_off_by_either_model(server, user, rare, tmp_path):
    user.open(server.url(f"/runs/{rare}/case"))
    user.press("Predict")
    assert "nothing to go on" in user.texts("[role=alert]")[0]
    user.type("age", "150")
    user.type("sugar", "7")
    user.press("Predict")
    assert "age: 150 is outside the" in user.text
    assert "prediction set" not in user.text
    final = user.texts("#answer h2")
    user.press("Use the simple model")
    assert (user.value("age"), user.value("sugar")) == ("150", "7")

    case = write_rows(tmp_path / "case.csv", ["age", "sugar"], [[150, 7]])
    for simple, shown in ((False, final), (True, user.texts("#answer h2"))):
        asked = {"simple": simple, "reasons": 1}
        [row] = server.send_table(f"/api/runs/{rare}/predictions", case, **asked).json()
        assert shown == [row["answer"]]
    assert "above the cut-off" in row["answer"]
    assert row["reason_1"].startswith("age is 150 (typically 59)")
    typical, *changes, total = user.texts(".reasons td:nth-child(2)")
    steps = [float(each.split()[0].strip("%>")) for each in (typical, *changes, total)]
    assert sum(steps[:-1]) == pytest.approx(steps[-1], abs=0.3)
    assert "typically 59" in user.text


def test_one_case_gets_its_prediction_interval_and_reasons(server, user, automl, priced):
    user.open(server.url(f"/runs/{priced}/case"))
    user.type("size", "large")
    user.choose("kind", MARKUP)
    user.press("Predict")
    assert "'large' is not a number" in user.texts("[role=alert]")[0]
    user.type("size", "1.5")
    user.press("Predict")

    case = write_rows(Path("case.csv"), ["size", "kind"], [[1.5, MARKUP]])
    flags = ("--interval", 0.9, "--explain", "--json", "--db", server.folder / "automl.db")
    [printed] = json.loads(automl("predict", priced, case, *flags).stdout)
    shown = [
        user.texts("#answer h2")[0].split()[1][:-1],
        *user.texts("#interval b")[0].split(" to "),
    ]
    shown += user.texts(".reasons td:nth-child(2)")[1:3]
    columns = ["prediction", "low", "high", "contribution_kind", "contribution_size"]
    assert list(map(float, shown)) == pytest.approx([printed[c] for c in columns], rel=0.01)
