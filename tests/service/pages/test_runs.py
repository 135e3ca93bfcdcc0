"""The list of runs and a run's page, and the ways that lead through them."""

import os
import re

from cli.tables import EXAMPLES, read_csv, write_table
from service.pages.samples import MARKUP, number_of, write_rows
from service.servers import LINEAR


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
