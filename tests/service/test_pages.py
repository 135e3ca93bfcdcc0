"""The pages, as someone with no terminal uses them."""

import csv
import io
import json
import os
import re
from datetime import date, datetime, timedelta
from pathlib import Path

import numpy as np
import openpyxl
import pytest

from automl_core.store.database import open_database
from automl_core.store.runs import find_run
from cli.tables import EXAMPLES, read_csv, write_table
from service.servers import LINEAR, QUICK

MARKUP = "<b>sig</b> &amp; 50%41"


def write_rows(path, header, rows):
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([header, *rows])
    return path


def number_of(user):
    return int(user.driver.current_url.rpartition("/")[2])


def options_of(server, run):
    """As stored, which is how the search read its table."""
    with open_database(str(server.folder / "automl.db")).reading() as connection:
        return find_run(connection, run).setup.read_options


@pytest.fixture(scope="module")
def priced(shared_server, tmp_path_factory):
    """A complete regression: y is three times the size, and four more for one kind."""
    size, noise = np.random.default_rng(0).normal(size=(2, 60))
    rows = [
        [size[i], "b" if i % 3 else MARKUP, 3 * size[i] + 4 * bool(i % 3) + noise[i]]
        for i in range(60)
    ]
    table = write_rows(tmp_path_factory.mktemp("priced") / "t.csv", ["size", "kind", "y"], rows)
    return shared_server.finish(shared_server.start(table, models="ridge", strategies="all"))["run"]


@pytest.fixture(scope="module")
def rare(shared_server, tmp_path_factory):
    """A run that aims at 90% of a rare outcome. Only its final model keeps rows."""
    age, sugar, luck = np.random.default_rng(0).normal(size=(3, 300))
    risk = age + sugar**2 + luck / 2
    stroke = np.where(risk > np.quantile(risk, 0.88), "stroke", "none")
    rows = zip((60 + 9 * age).round(), (6 + sugar).round(1), stroke, strict=True)
    table = write_rows(tmp_path_factory.mktemp("rare") / "t.csv", ["age", "sugar", "y"], rows)
    models = ["l2_logistic", "l2_logistic_rbf"]
    run = shared_server.start(table, models=models, strategies="all", threshold="sensitivity:0.9")
    return shared_server.finish(run)["run"]


def test_from_upload_to_report(server, user, tmp_path):
    user.keyboard = user.driver.name != "firefox"
    table = tmp_path / "my table.csv"
    write_table(table, signal=MARKUP, rows=40)
    user.open(server.url("/"))
    user.attach("Your table", table)
    user.press("Upload")
    assert "my table.csv has 40 rows and 5 columns" in user.text
    assert MARKUP in user.text

    server.post(user.driver.current_url, data={"trials": 3, "inner": 2, "save": 1} | LINEAR)
    user.open(user.driver.current_url)
    user.choose("Target", "y")
    user.choose("Positive class", "no")
    assert user.options("Positive class") == ["Choose for me", "no", "yes"]
    assert "up to nine times as long" in user.text
    user.choose("Estimate", "Quick")
    user.unfold("More options")
    user.type("Name", "<i>First</i> try")
    user.choose("Kind of threshold", "The share of positives to find")
    user.type("Threshold", "0.9")
    user.type("Most features", "1")
    user.tick("Leave out noise2")
    user.choose(f"Read {MARKUP} as", "Numbers")
    user.press("Start the search")

    user.wait_for("The model beats the baseline")
    shown = server.show(run := number_of(user))
    score = f"{shown['estimate']['value']:.1%}"
    assert (shown["features"], shown["model"]["features"]) == (2, [MARKUP])
    assert (shown["settings"]["positive"], user.texts(".figure")) == ("no", [score])
    assert shown["settings"]["threshold"] == "sensitivity:0.9"
    user.press("Read the report")
    assert score in user.text
    user.press(f"Back to run {run}")
    user.press("All runs")
    listed = user.texts(".runs li")[0]
    assert listed.startswith(f"{run}. <i>First</i> try")
    for words in ("my table.csv", "UTC", "Leave out: noise2", "Most features: 1", score, "beats"):
        assert words in listed


def test_choices_survive_every_refusal(server, user, table):
    def kept():
        return user.value("Target"), user.value("Group"), user.value("Leave out noise1")

    user.open(server.draft(table, target="y", positive="c"))
    user.choose("Group", "id")
    user.tick("Leave out noise1")
    user.press("Start the search")
    assert "'c'" in user.texts("[role=alert]")[0]
    assert kept() == ("y", "id", True)

    user.choose("Positive class", "yes")
    user.unfold("If the file is not read correctly")
    user.type("Encoding", "none such")
    user.press("Start the search")
    assert "The file could not be read" in user.text
    user.type("Encoding", "")
    stalled, waiting = server.stall(table)[0], server.start(table)
    user.press("Check again")
    user.press("Start the search")
    assert "queue of searches is full" in user.texts("[role=alert]")[0]
    assert kept() == ("y", "id", True)

    server.post(f"/api/runs/{waiting}/cancel")
    user.press("Start the search")
    options = options_of(server, number_of(user))
    assert (options["group"], options["drop"]) == ("id", ["noise1"])
    assert number_of(user) == stalled + 2


def test_odd_columns_are_mended_beside_their_problems(server, user, tmp_path):
    crp, weight, junk = np.random.default_rng(0).normal(9, 1, (3, 40)).round(2).tolist()
    rows = [[crp[i], i % 3 + 1, weight[i], junk[i], "ab"[i % 2]] for i in range(40)]
    rows[3][0], rows[4][1], rows[5][2], rows[7][3] = "<0.5", "3a", "n.d.", "x"
    header = ["crp", "stage", "weight", "junk", "How did\nit end?"]
    user.open(server.draft(write_rows(tmp_path / "odd.csv", header, rows)))
    beside = dict(zip(user.texts(".columns b"), user.texts(".columns li"), strict=True))
    for column, cell in {"crp": "'<0.5'", "stage": "'3a'", "weight": "'n.d.'"}.items():
        assert cell in beside[column]

    user.choose("Target", "How did it end?")
    user.choose("Read stage as", "Categories")
    user.tick("Leave out junk")
    user.type("or “<0.5” means", "0.25")
    user.press("Missing values: n.d.")
    assert user.texts(".problem") == []
    user.press("Start the search")
    options = options_of(server, number_of(user))
    assert (options["target"], options["categorical"]) == (header[-1], ["stage"])
    assert (options["missing"], options["drop"]) == (["n.d."], ["junk"])
    assert options["recode"] == ["<0.5=0.25"]


def test_a_file_that_is_no_table_is_mended_or_replaced(server, user, tmp_path):
    (tmp_path / "scan.csv").write_bytes(b"%PDF-1.4\n\xe2\xe3\x00")
    user.open(server.draft(tmp_path / "scan.csv"))
    assert "The file is a PDF" in user.text

    (tmp_path / "quote.csv").write_text('x,y\n1,a\n"2,b\n3,a\n', "utf-8")
    user.attach("Another file", tmp_path / "quote.csv")
    user.press("Use this file instead")
    assert "quote.csv" in user.text
    user.press("Quotation marks are ordinary")
    assert "quote.csv has 3 rows and 2 columns" in user.text
    assert user.value("Trials: 3")


def test_a_workbooks_sheets_are_offered(server, user, tmp_path):
    book = openpyxl.Workbook()
    for sheet, rows in ((book.active, 12), (book.create_sheet("2024 cohort"), 15)):
        for row in [["x", "y"], *([i / 3, "ab"[i % 2]] for i in range(rows))]:
            sheet.append(row)
    book.save(tmp_path / "book.xlsx")
    user.open(server.draft(tmp_path / "book.xlsx"))
    assert user.texts("h1") == ["Which sheet holds the table?"]
    user.choose("Sheet", "2024 cohort")
    user.press("Read this sheet")
    assert "book.xlsx has 15 rows" in user.text


def test_the_middle_of_a_wide_table_is_reached(server, user, tmp_path):
    user.keyboard = False  # hundreds of controls lie between
    values = np.random.default_rng(0).normal(size=(12, 2100)).round(2)
    wide = write_rows(tmp_path / "wide.csv", [f"g{j}" for j in range(2100)], values)
    user.open(server.draft(wide, models="ridge"))
    user.press("More columns")
    user.tick("Leave out g150")
    user.back()
    assert "Page 1 of 21" in user.text
    user.type("Find a column", "G105")
    user.press("Find")
    assert user.value("Leave out: g150")
    user.choose("Target", "g1050")
    user.tick("Leave out g1051")
    user.press("Start the search")
    options = options_of(server, number_of(user))
    assert (options["target"], options["drop"]) == ("g1050", ["g1051", "g150"])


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


def test_a_model_that_keeps_rows_is_downloaded_only_when_asked(server, user, rare):
    refused = server.get(f"/runs/{rare}/model.json")
    assert (refused.status_code, refused.json()["problems"][0]["code"]) == (422, "training_rows")
    user.open(server.url(f"/runs/{rare}/downloads"))
    assert "keeps training rows" in user.texts("#final")[0]
    assert user.texts("#final .files") == []

    def keeps_rows(link):
        members = json.loads(user.download(link).read_bytes())["model"]["members"]
        return any(member["keeps_rows"] for member in members)

    assert (keeps_rows("model.json"), keeps_rows("Download it with the training rows")) == (0, 1)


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


def test_a_run_is_cancelled_resumed_repeated_renamed_and_deleted(server, user, table):
    before = server.stored()
    run, pid = server.stall(table)
    user.open(server.url(f"/runs/{run}"))
    assert re.search(r"1 of 4 searches done\. (Under a|About \d+) minutes? left", user.text)
    os.kill(pid, 9)
    user.wait_for("A worker process died")
    user.press("Resume")
    user.press("Cancel")
    assert server.show(run)["status"] == "cancelled"
    user.type("Name", "Second")
    user.press("Rename")
    assert user.texts("h1") == ["Second"]

    user.press("Run again with other choices")
    assert (user.value("Target"), user.value("Model: stalling")) == ("y", True)
    user.back()
    user.press("Delete…")
    user.press("Delete")
    assert server.stored() == before


def test_two_runs_are_compared(server, user, run, priced, automl):
    user.open(server.url(f"/runs/{run}"))
    user.press("Run again with other choices")
    user.tick("Leave out signal")
    user.press("Start the search")
    user.wait_for("The model is not shown to beat the baseline")
    other = number_of(user)
    assert f"{priced}. t.csv" not in " ".join(user.options("Another run of this table"))
    user.choose("Another run of this table", f"{run}. data.csv")
    user.press("Compare")
    printed = automl("compare", run, other, "--db", server.folder / "automl.db").stdout
    [error] = [row for row in user.texts("tr") if row.startswith("error")]
    assert " ".join(error.split()) in " ".join(printed.split())
    [sentence] = user.texts("#sentence")
    assert f"run {other}, without 'signal', is " in sentence.lower()
    assert sentence in " ".join(printed.split())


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


def test_a_time_to_an_event_is_noticed_and_predicted(server, user, tmp_path):
    rows = read_csv((EXAMPLES / "relapse.csv").read_text("utf-8"))[:100]
    rows = [[r["nodes"], r["months"], ["well", "ill"][int(r["relapse"])]] for r in rows]
    table = write_rows(tmp_path / "relapse.csv", ["nodes", "months", "relapse"], rows)
    user.open(server.draft(table, target="relapse", outer="1x2", models="l2_cox", scorers=[]))
    user.press("Target: months, Event: relapse")
    user.type("Horizon", "24")
    user.press("Start the search")
    user.press("Positive class: ill")
    assert user.texts(".problem") == []
    user.press("Start the search")
    user.wait_for("Read the report")

    risk = server.send_table(f"/api/runs/{number_of(user)}/predictions", table).json()[0]
    user.press("Type in one case")
    user.type("nodes", rows[0][0])
    user.press("Predict")
    assert f"Risk of the event by 24: {100 * risk['prediction']:.3g}%." in user.text


def test_a_weighted_model_is_fixed_in_advance_with_a_curve(server, user, tmp_path):
    age, dose, luck = np.random.default_rng(0).normal(size=(3, 90))
    rows = zip(age, dose, 1 + np.arange(90) % 3, (age**2 + luck > 1) * 1, strict=True)
    table = write_rows(tmp_path / "t.csv", ["age", "dose", "w", "y"], rows)
    user.open(server.draft(table, target="y", models=[], scorers=[]))
    user.unfold("If a reviewer wants intervals for the coefficients")
    user.choose("Model", "Logistic regression")
    user.unfold("If some rows were more likely to be sampled")
    user.choose("Weight", "w")
    user.type("Prevalence", "0.1")
    user.choose("Read age as", "Numbers, as a curve")
    user.tick("Always use dose")
    user.press("Start the search")
    settings = server.show(run := number_of(user))["settings"]
    chosen = [settings[name] for name in ("models", "spline", "keep", "prevalence")]
    assert chosen == [["baseline", "logistic"], ["age"], ["age", "dose"], 0.1]
    assert options_of(server, run)["weight"] == "w"


def test_a_column_that_is_always_used_is_in_the_equation(server, table):
    def terms(**chosen):
        draft = server.draft(table)
        page = server.post(
            draft, data=QUICK | {"models": "l1_logistic", "outer": "none"} | chosen
        ).headers["Location"]
        server.finish(page.rpartition("/")[2])
        return server.get(f"{page}/equation.csv").text

    assert "\nnoise2," not in terms()
    assert "\nnoise2," in terms(keep="noise2")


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


def test_the_model_its_equation_and_its_workbook_are_downloaded(server, user, automl, priced):
    user.open(server.url(f"/runs/{priced}"))
    user.press("Download the model")
    case, db = (
        write_rows(Path("case.csv"), ["size", "kind"], [[1, "b"]]),
        server.folder / "automl.db",
    )
    from_file = automl("predict", user.download("model.json"), case, "--interval", 0.9).stdout
    assert from_file == automl("predict", priced, case, "--interval", 0.9, "--db", db).stdout

    lines = csv.reader(
        user.download("The table of coefficients").read_text("utf-8-sig").splitlines()
    )
    assert [float(line[2]) for line in lines if line[:1] == ["size"]] == pytest.approx([3], abs=0.5)
    assert "model.json" in user.texts("#final")[0]
    automl("export", priced, "--as", "xlsx", "-o", "local.xlsx", "--db", db)
    local, served = map(openpyxl.load_workbook, ["local.xlsx", user.download("A workbook")])
    assert list(served.active.values) == list(local.active.values)


def test_back_keeps_each_choice_at_its_column(server, user, tmp_path):
    """A column with a problem stands first, so mending it moves the others."""
    rows = [[i % 7, i * 3 % 11, i * 1.5, "ab"[i % 2]] for i in range(30)]
    rows[4][2] = "n.d."
    user.open(server.draft(write_rows(tmp_path / "t.csv", ["chol", "fbs", "crp", "y"], rows)))
    assert user.texts(".columns b")[:2] == ["crp", "chol"]
    user.tick("Leave out chol")
    user.press("Missing values: n.d.")
    assert user.texts(".columns b")[:2] == ["chol", "fbs"]
    user.choose("Target", "y")  # and never sent by a button
    user.back()
    assert [user.value(f"Leave out {name}") for name in ("chol", "fbs", "crp")] == [1, 0, 0]
    assert user.value("Target") == "y"


def test_another_file_is_the_one_searched_and_no_refusal_of_one_loses_a_choice(
    server, user, table, tmp_path
):
    (tmp_path / "huge.csv").write_bytes(b"1,2\n" * 260_000)
    write_table(tmp_path / "corrected.csv", rows=44)
    user.open(server.draft(table))
    user.choose("Target", "y")
    user.tick("Leave out noise1")
    user.press("Use this file instead")  # with none chosen
    user.tick("Leave out noise2")
    user.attach("Another file", tmp_path / "huge.csv")
    user.press("Use this file instead")
    assert "limit of 1 MB" in user.text
    user.press("Go back")
    user.attach("Another file", tmp_path / "corrected.csv")
    user.press("Start the search")
    shown = server.show(number_of(user))
    assert (shown["data"], shown["rows"], shown["features"]) == ("corrected.csv", 44, 1)


def test_a_double_click_starts_one_search_and_a_start_after_cancel_another(server, user, table):
    before = server.stall(table)[0]
    user.open(server.draft(table, target="y"))
    # A driver waits for the first click's page, so the second is sent from within this one.
    script = """
    const [form, done] = [document.forms[0], arguments[0]];
    const body = new FormData(form);
    Promise.all([1, 2].map(() => fetch(form.action, {method: "POST", body})))
      .then(answers => done(answers.map(answer => answer.url)));
    """
    assert user.driver.execute_async_script(script) == [server.url(f"/runs/{before + 1}")] * 2
    user.press("Start the search")
    user.press("Cancel")
    while not user.texts("#choices"):  # browsers differ in whether Cancel adds to the history
        user.back()
    user.press("Start the search")
    assert (number_of(user), user.texts("#status")) == (before + 2, ["Waiting for its turn"])


def test_a_wrong_address_or_form_gets_a_page(server, user, run):
    user.open(server.url(f"/runs/{run}/cancel"))
    assert "That did not work" in user.text
    user.open(server.url("/"))
    user.driver.execute_script("document.forms[0].noValidate = true")
    user.press("Upload")
    assert "No file was chosen" in user.text
    user.press("Go back")
    assert "Find a model" in user.text


def test_a_form_on_another_site_deletes_nothing(server, user, run):
    form = f'<form method="post" action="{server.url(f"/runs/{run}/delete")}"><button>Go</button>'
    user.open(f"data:text/html,{form}")
    user.press("Go")
    assert "Another site cannot use this server" in user.text
    assert server.show(run)["status"] == "complete"
