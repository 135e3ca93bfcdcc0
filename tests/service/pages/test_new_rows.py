"""The pages that predict a file's rows, and that evaluate a model on them."""

import io
from datetime import date, datetime, timedelta

import numpy as np
import openpyxl

from cli.tables import read_csv
from service.pages.samples import number_of, options_of, write_rows
from service.servers import LINEAR


def test_predictions_stand_beside_their_rows(server, user, run, table, tmp_path):
    header, *lines = table.read_text("utf-8").splitlines()
    new = tmp_path / "new.csv"
    lines[1] = lines[1].replace("P001", "=1+1")
    lines[2] = "007,1,0,0,no"
    new.write_text("\n".join([header, *lines[:5], "", *lines[5:]]), "utf-8")
    user.open(server.url(f"/runs/{run}"))
    user.attach("New rows", new)
    user.press("Predict")

    route = f"/api/runs/{run}/predictions"
    expected = server.send_table(route, new, carry="id").json()
    shown = [row.split("\t") for row in user.texts("tr")]
    assert shown[0] == ["id", "line", "prediction", "risk of yes", *header.split(",")[1:]]
    assert len(shown) == 61
    name, line, label, risk = shown[6][:4]
    assert (line, name, label) == ("8", "P005", expected[5]["prediction"])
    assert risk == f"{100 * expected[5]['p_yes']:.3g}%"

    flagged = sum(row["prediction"] == "yes" for row in expected)
    assert f"{flagged} of 60 rows flagged as yes" in user.text

    rows = read_csv(user.download("Download CSV").read_text("utf-8-sig"))
    assert [float(row["p_yes"]) for row in rows] == [row["p_yes"] for row in expected]
    assert [row["id"] for row in rows[:3]] == ["P000", "'=1+1", "007"]
    book = openpyxl.load_workbook(io.BytesIO(user.download("Download a workbook").read_bytes()))
    cells = list(book.active.values)
    assert [row[0] for row in cells[1:]] == [row["id"] for row in expected]
    assert (cells[1][5], book.active["A3"].data_type) == (float(lines[0].split(",")[1]), "s")


def test_rows_unlike_training_are_refused_until_taken_as_they_are(server, user, rare, tmp_path):
    rows = [[50 + i, 90 + 3 * i if i else "unknown"] for i in range(20)]  # sugar in mg/dL
    user.open(server.url(f"/runs/{rare}"))
    assert "aim at a sensitivity of 90%" in (cut_off := user.texts(".cut-off")[0])
    reached = server.show(rare)["estimates"]["sensitivity"]["value"]
    assert f"(sensitivity) {reached:.1%}" in cut_off
    user.attach("New rows", write_rows(tmp_path / "new.csv", ["age", "sugar"], rows))
    user.press("Predict")
    user.press("Missing values: unknown")
    assert "'sugar' is not what the model was trained on" in user.texts("[role=alert]")[0]
    assert user.texts("table") == []
    user.press("Take the rows as they are")
    assert len(user.texts("tr")) == 21
    assert "'sugar' is not what the model was trained on" in user.text
    assert cut_off in user.text
    book = openpyxl.load_workbook(io.BytesIO(user.download("Download a workbook").read_bytes()))
    assert (cut_off,) in book["Notes"].values


def test_the_workbook_keeps_cells_as_they_were_sent(server, run, tmp_path, automl):
    sent = [
        ["id", "signal", "noise1", "noise2", "code", "seen", "at", "born"],
        [
            "007",
            1.5,
            0,
            0.25,
            "1.10",
            datetime(2024, 3, 1),
            datetime(2024, 3, 1, 9, 30),
            "03/04/52",
        ],
        ["12", 0.5, 1, None, "250.10", datetime(2024, 3, 2), None, "unknown"],
    ]
    book = openpyxl.Workbook()
    for row in sent:
        book.active.append(row)
    book.save(tmp_path / "new.xlsx")
    page = server.send_table(f"/runs/{run}/predictions", tmp_path / "new.xlsx").headers["Location"]
    book = openpyxl.load_workbook(io.BytesIO(server.get(f"{page}.xlsx").content))
    assert [[row[0], *row[5:]] for row in book.active.values] == sent

    carried = [f"--carry={name}" for name in sent[0]]
    automl(
        "predict", run, "new.xlsx", *carried, "-o", "p.xlsx", "--db", server.folder / "automl.db"
    )
    assert [list(row[:8]) for row in openpyxl.load_workbook("p.xlsx").active.values] == sent


def test_a_cohorts_problems_show_at_once_and_only_evaluate_stores_it(server, user, table, tmp_path):
    run = server.finish(server.start(table, outer="none", **LINEAR))["run"]
    header, first, *others = (line.split(",") for line in table.read_text("utf-8").splitlines())
    no_target = write_rows(tmp_path / "a.csv", header[:-1], [row[:-1] for row in others])
    odd = write_rows(tmp_path / "b.csv", header, [[first[0], "n.d.", *first[2:]], *others])
    user.open(server.url(f"/runs/{run}"))
    user.attach("New rows", no_target)
    user.press("Evaluate…")
    assert "needs the target, 'y'" in user.texts("[role=alert]")[0]

    user.press("Choose another file")
    user.attach("New rows", odd)
    user.press("Evaluate…")
    user.press("Evaluate")
    assert len(user.texts("[role=alert]")) == 1
    user.press("Missing values: n.d.")
    assert (user.texts("[role=alert]"), server.show(run)["evaluations"]) == ([], [])
    user.press("Evaluate")
    assert [each["rows"] for each in server.show(run)["evaluations"]] == [60]


def test_a_model_is_tested_in_time_by_subgroup_and_on_another_file(server, user, tmp_path):
    def cohort(name, effect):
        random = np.random.default_rng(effect + 3)
        x, days = random.normal(size=240) + effect * (np.arange(240) % 2), range(240)
        rows = [[date(2020, 1, 1) + timedelta(i), "NSW"[i % 3], x[i], "ab"[i % 2]] for i in days]
        return write_rows(tmp_path / name, ["seen", "home\ntown", "x", "y"], rows)

    user.open(server.draft(cohort("early.csv", 2)))
    user.choose("Target", "y")
    user.choose("Time order", "seen")  # in sight, since the table has dates
    user.choose("Subgroups", "home town")
    user.press("Start the search")
    user.wait_for("The model beats the baseline")
    run = number_of(user)
    assert (options_of(server, run)["order_by"], len(user.texts("h2.good"))) == ("seen", 1)

    user.attach("New rows", cohort("reversed.csv", -2))
    user.press("Evaluate…")
    user.choose("Subgroups, column 2", "home town")
    user.press("Evaluate")
    [found] = server.show(run)["evaluations"]
    assert [each["level"] for each in found["subgroups"]] == ["N", "S", "W"]
    assert user.texts(".evaluation .figure") == [f"{found['estimate']['value']:.1%}"]
    assert "On reversed.csv: It did worse than estimated in" in user.text
    assert user.texts(".good") == []
    elsewhere = [server.get(page) for page in ("/", f"/runs/{run}/downloads")]
    for page in (*elsewhere, server.post(f"/runs/{run}/case", data={"cell:x": 1})):
        assert "On reversed.csv: It did worse" in page.text

    user.unfold("Was evaluation 1 a mistake?")
    user.press("Remove evaluation 1")
    assert (server.show(run)["evaluations"], len(user.texts("h2.good"))) == ([], 1)
