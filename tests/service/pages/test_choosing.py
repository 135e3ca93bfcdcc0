"""The page on which a table's target and options are chosen."""

import numpy as np
import openpyxl

from cli.tables import write_table
from service.pages.samples import number_of, options_of, write_rows
from service.servers import QUICK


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
