import json
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image
from sqlalchemy import create_engine

from automl_core import AutoClassifier, load_run
from report.runs import SELECTING, TWO, figures, messages, search, section, table, write

ALWAYS = {"scores", "history", "path"}
CLASSES = {"confusion", "roc", "calibration", "decision", "gains"}
VALUES = {"predicted", "residuals"}
LINEAR = ["--model", "l2_logistic", "--strategy", "all"]
ONE = {name: table()[name] for name in ("signal", "y")}  # each feature costs a figure

KINDS = {
    "multiclass holdout": (
        table("abc", rows=60),
        ["--model", "l2_logistic", *SELECTING, "--outer", "holdout:0.3"],
        CLASSES - {"decision", "gains"} | {"weights", "feature_count"},
    ),
    "text": (
        messages(),
        ["--text", "body", "--model", "multinomial_nb", "--strategy", "all"],
        CLASSES | {"weights"},
    ),
    "grouped regression": (
        table(()) | {"site": [f"s{i // 4}" for i in range(48)]},
        ["--group", "site", "--model", "ridge", "--model", "lasso", *SELECTING],
        VALUES | {"families", "weights", "selection", "feature_count"},
    ),
    "leave one out": (
        {name: cells[:16] for name, cells in ONE.items()},
        [*LINEAR, "--outer", "loo"],
        CLASSES | {"weights"},
    ),
    "no outer folds": (ONE, [*LINEAR, "--outer", "none"], {"weights"}),
}


@pytest.mark.parametrize(("columns", "flags", "expected"), KINDS.values(), ids=KINDS)
def test_each_kind_of_run_has_its_own_figures(automl, columns, flags, expected):
    search(automl, columns, *flags)
    Path("data.csv").unlink()  # the database is enough
    automl("report", 1)
    shown = figures()
    assert ("effect_1" in shown) == ("body" not in columns)
    shown = {name for name in shown if not name.startswith("effect_")}
    studied = {"importance", "sizes"} if "top_k" in flags else {"importance"}
    assert shown == ALWAYS | expected | (set() if "none" in flags else studied)
    estimate = json.loads(automl("show", 1, "--json").stdout)["estimate"]
    if estimate:
        spelling = "{:.1%}" if "confusion" in shown else "{:#.3g}"
        low, high = (spelling.format(estimate[end]) for end in ("low", "high"))
        assert f"95% interval {low} to {high}" in section("verdict")
    else:
        assert section("verdict").startswith("No verdict")
        assert "interval" not in section("verdict")
    assert ("stability of" in Path("run-1.html").read_text("utf-8")) == ("selection" in shown)
    answered, left = section("checklist").split("Only you can answer")
    assert "Performance, with intervals" in (answered if estimate else left)


def test_a_run_of_the_baseline_alone_says_that_it_uses_no_features(automl):
    search(automl, table(), "--model", "baseline", "--outer", "none")
    automl("report", 1)
    assert "uses no features" in section("model")


def test_a_blend_names_each_member_and_shows_the_simple_model_s_coefficients(automl):
    columns = table(rows=300, shift=1.4)
    columns["noise0"] *= 1 + 3 * (columns["y"] == "yes")  # only Naive Bayes sees a wider spread
    columns["signal"] += 9 * columns["noise1"]  # only logistic regression can subtract this
    search(automl, columns, *TWO, "--strategy", "all", "--blend", 2, "--outer", "none")
    automl("report", 1, "--db", Path("automl.db").resolve())
    assert "automl.db" not in Path("run-1.html").read_text("utf-8")
    assert "a blend of these models" in section("model")
    assert "l2_logistic (" in section("model")
    assert "gaussian_nb (" in section("model")
    assert "shows the simple model" in section("features")
    assert "automl features 1 --simple --equation prints it all" in section("equation")
    assert "automl export 1 --simple --as xlsx makes it" in section("equation")


def test_a_run_fitted_from_python_has_a_report_and_needs_its_rows_for_curves(automl):
    columns = table()
    model = AutoClassifier(models="gaussian_nb", strategies="all", outer=None, db="automl.db")
    model.fit(columns["signal"][:, None], columns["y"])
    automl("report", "last")
    assert "from 1 candidate feature in 48 rows" in section("methods")
    assert "--data FILE" in automl("curve", 1, status=1).stderr


def test_figures_are_saved_as_files_and_the_page_repeats_exactly(automl):
    search(automl, ONE, *LINEAR, "--outer", "none")
    automl("report", 1, "-o", "a.html", "--figures", "svg")
    automl("report", 1, "-o", "b.html", "--figures", "png")
    assert Path("a.html").read_bytes() == Path("b.html").read_bytes()
    for folder in ("a-figures", "b-figures"):
        assert {file.stem for file in Path(folder).iterdir()} == figures("a.html")
    assert "signal" in ElementTree.parse("a-figures/weights.svg").getroot().itertext()
    with Image.open("b-figures/weights.png") as picture:
        assert picture.width == 1200


def test_a_folder_of_figures_keeps_nothing_of_an_earlier_run_and_all_of_the_user_s(automl):
    search(automl, {"\U0010fffd": ONE["signal"], "y": ONE["y"]}, *LINEAR, "--outer", "none")
    assert (
        "boxes in effect_1.png, weights.png,"
        in automl("report", 1, "-o", "a.html", "--figures", "png").stderr
    )
    folder = Path("a-figures")
    old = (folder / "history.png").read_bytes()
    (folder / "mine.png").write_bytes(old)
    search(automl, table(), "--model", "baseline", "--outer", "none")
    assert "boxes" not in automl("report", 2, "-o", "a.html", "--figures", "svg").stderr
    assert {file.stem for file in folder.iterdir()} == {"scores", "history", "mine"}
    assert (folder / "history.png").read_bytes() != old


def test_curves_report_and_studies_come_from_postgresql_too(automl, postgres_url, monkeypatch):
    monkeypatch.setenv("AUTOML_DB", postgres_url)
    search(automl, ONE, *LINEAR, "--outer", "none")
    automl("curve", 1, "--jobs", 1)
    automl("report", 1)
    automl("export", 1, "--optuna", "studies.db")
    assert "learning" in figures()
    assert Path("studies.db").read_bytes().startswith(b"SQLite format 3")


def test_a_report_never_replaces_the_data_or_the_database(automl):
    write(table(seed=1), "test.csv")
    search(automl, table(), *LINEAR, "--outer", "none", "--test", "test.csv")
    for name in ("data.csv", "test.csv", "automl.db"):
        before = Path(name).read_bytes()
        assert "would destroy" in automl("report", 1, "-o", name, status=1).stderr
        assert Path(name).read_bytes() == before


def test_an_unfinished_run_is_sent_to_resume_and_leaves_no_file(automl):
    search(automl, table(), *LINEAR)
    with create_engine("sqlite:///automl.db").begin() as connection:
        connection.exec_driver_sql("UPDATE runs SET finished_at = NULL")
    for command in (["report"], ["curve"], ["export"], ["export", "--optuna", "studies.db"]):
        assert "automl resume 1" in automl(*command, 1, status=1).stderr
    assert [*Path().glob("run-*"), *Path().glob("studies*")] == []


def drawn(name):
    return load_run().figures()[name].axes[0]


def test_a_prespecified_model_s_forest_plot_has_its_odds_ratios_for_a_round_step(automl):
    columns = table(rows=120, shift=1)
    columns["signal"] = (10 * columns["signal"]).round(2)
    search(automl, columns | {"arm": [1, 1, 2] * 40}, "--model", "logistic", "--outer", "none")
    printed = json.loads(automl("features", 1, "--equation", "--json").stdout)["terms"][0]
    label, *others = (tick.get_text() for tick in drawn("coefficients").get_yticklabels())
    assert any(other.startswith("arm, per 1\n") for other in others)
    ratios = (np.exp(10 * printed[key][0]) for key in ("coefficients", "low", "high"))
    assert label == "signal, per 10\n{:.2f} ({:.2f} to {:.2f})".format(*ratios)


def test_a_feature_s_effect_shows_the_bend_that_the_final_model_has_and_a_line_lacks(automl):
    x, noise = np.random.default_rng(0).uniform(-2, 2, (2, 150)).round(3)
    models = ("--model", "ridge_poly", "--model", "lasso", "--strategy", "all")
    search(automl, {"x": x, "y": x**2 + x + noise / 9}, *models, "--outer", "none")
    final, simple = drawn("effect_1").lines
    at = final.get_xdata()
    assert final.get_ydata() == pytest.approx(at**2 + at, abs=0.2)
    assert np.diff(simple.get_ydata(), 2) == pytest.approx(0, abs=1e-9)
