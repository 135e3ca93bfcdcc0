"""The API gives what the commands give."""

import io
import json
import re
from dataclasses import fields
from importlib.metadata import version
from pathlib import Path

import pytest

from automl_core.core.options import ReadOptions
from automl_core.core.settings import Settings
from automl_core.service.forms import SearchFields
from automl_core.service.uploads import Upload, saved
from cli import tables
from service.servers import BRIEF, LINEAR, QUICK


@pytest.fixture
def printed(automl, server):
    """What a command prints from the server's database."""
    return lambda *words: automl(*words, "--db", server.folder / "automl.db").stdout


def test_an_upload_gives_the_result_of_the_command(automl, server, run):
    tables.write_table()
    local = json.loads(automl(*tables.LINEAR, "--json").stdout)
    served = server.show(run)
    assert served["verdict"] == "beats_baseline"
    for key in local.keys() - {"run", "data", "started_at", "finished_at"}:
        assert served[key] == local[key], key


def test_runs_have_the_shapes_of_the_commands_but_no_path(server, run, printed):
    extra = {"data": "data.csv", "error": None}
    assert server.show(run) == json.loads(printed("show", run, "--json")) | extra
    [listed] = [entry for entry in json.loads(printed("runs", "--json")) if entry["run"] == run]
    assert listed | extra in server.get("/api/runs").json()
    assert str(server.folder) not in server.get(f"/api/runs/{run}").text


@pytest.mark.parametrize("sort", ["search", "score", "size"])
def test_trials_are_those_of_the_command(server, run, printed, sort):
    served = server.get(f"/api/runs/{run}/trials", params={"sort": sort, "limit": 1000}).json()
    assert len(served) > 4
    assert served == json.loads(printed("trials", run, "--sort", sort, "--json"))


def test_estimates_are_the_rows_of_the_view(server, run):
    rows = [row for row in server.get("/api/estimates").json() if row["run_id"] == run]
    served = {row["metric"]: {key: row[key] for key in ("value", "low", "high")} for row in rows}
    assert served == server.show(run)["estimates"]
    assert "error" in served


@pytest.mark.parametrize("route", ["/api/runs", "/api/runs/{}/trials", "/api/estimates"])
def test_pages_add_up_to_the_whole(server, run, table, route):
    while len(server.get("/api/runs").json()) < 3:
        server.finish(server.start(table, **BRIEF))

    def page(**params):
        return server.get(route.format(run), params=params).json()

    whole = page(limit=1000)
    pages = [page(limit=2, offset=offset) for offset in range(0, len(whole) + 2, 2)]
    assert [entry for entries in pages for entry in entries] == whole
    assert (len(pages[0]), len(pages[-1])) == (2, 0)


def test_predictions_are_those_of_the_command(server, run, table, printed):
    route, command = f"/api/runs/{run}/predictions", ("predict", run, table, "--carry", "id")
    answer = server.send_table(route, table, carry="id")
    assert answer.json() == json.loads(printed(*command, "--json"))
    assert list(answer.json()[0]) == ["id", "prediction", "p_no", "p_yes"]
    [cut_off] = json.loads(answer.headers["AutoML-Warnings"])
    assert cut_off["message"].startswith("It flags 'yes' above a risk of 50%")
    as_csv = server.send_table(route, table, {"Accept": "text/csv"}, carry="id")
    assert as_csv.text.splitlines() == printed(*command).splitlines()


def test_predictions_have_intervals_and_reasons_of_either_model(server, run, table, printed):
    asked = {"interval": 0.9, "reasons": 2, "explain": True, "simple": True}
    served = server.send_table(f"/api/runs/{run}/predictions", table, **asked).json()
    flags = ("--interval=0.9", "--reasons=2", "--explain", "--simple", "--json")
    assert served == json.loads(printed("predict", run, table, *flags))
    assert {"set", "answer", "reason_2", "contribution_signal"} < served[0].keys()


def test_an_evaluation_is_that_of_the_command_and_is_kept(server, table, printed, tmp_path):
    run, later = (
        server.finish(server.start(table, outer="none", **LINEAR))["run"],
        tmp_path / "later.csv",
    )
    route = f"/api/runs/{run}/evaluations"
    later.write_text("signal,noise1,noise2\n1,2,3\n")
    assert "'y'" in server.send_table(route, later).json()["detail"]

    tables.write_table(later, seed=1)
    answer = server.send_table(route, later, by="y", simple=True)
    served, local = answer.json(), printed("evaluate", run, later, "--by=y", "--simple", "--json")
    differing = {"evaluation": 1, "data": "later.csv", "evaluated_at": served["evaluated_at"]}
    assert answer.status_code == 201
    assert served == json.loads(local) | differing
    assert (served["simple"], [s["level"] for s in served["subgroups"]]) == (True, ["no", "yes"])
    first, second = server.show(run)["evaluations"]
    assert (first, second["data"]) == (served, "later.csv")  # with no folder
    assert list(server.folder.rglob("later.csv")) == []
    assert [server.delete(f"{route}/1").status_code for _ in range(2)] == [204, 422]
    assert server.show(run)["evaluations"] == [second]


def test_a_time_to_an_event_is_searched_in_order_and_by_subgroup(automl, server, printed):
    relapse, lines = (
        Path("relapse.csv"),
        (tables.EXAMPLES / "relapse.csv").read_bytes().splitlines(),
    )
    relapse.write_bytes(b"\n".join(lines[:161]))
    options = {"target": "months", "event": "relapse", "horizon": 24, "order_by": "age"}
    options = QUICK | options | {"by": "treated", "model": "l2_cox"}
    flags = [f"--{name.replace('_', '-')}={value}" for name, value in options.items()]
    local = json.loads(automl("search", relapse, *flags, "--jobs=1", "--json").stdout)
    served = server.finish(server.start(relapse, models=options.pop("model"), **options))
    assert (served["task"], len(served["subgroups"])) == ("survival", 3 + 2)
    for key in ("estimates", "subgroups", "model"):
        assert served[key] == local[key], key

    route, command = f"/api/runs/{served['run']}/predictions", ("predict", served["run"], relapse)
    risks = server.send_table(route, relapse, horizon=[12, 36]).json()
    assert risks == json.loads(printed(*command, "--horizon=12", "--horizon=36", "--json"))
    assert server.send_table(route, relapse, horizon=1000).status_code == 422


def test_the_report_gives_the_runs_estimate(server, run):
    answer = server.get(f"/api/runs/{run}/report")
    assert answer.headers["Content-Type"] == "text/html; charset=utf-8"
    assert f"{server.show(run)['estimates']['error']['value']:.1%}" in answer.text
    assert "<svg" in answer.text


@pytest.mark.parametrize(
    ("content", "options"),
    [
        (b"", {}),
        (b"x,y\n1,a\n2,b\n", {}),
        (b"\x1f\x8b broken", {}),
        (None, {"target": "signl"}),
        (None, {"metric": "rmse"}),
        (None, {"trials": 0}),
        (None, {"outer": "often"}),
    ],
)
def test_a_bad_table_or_option_gets_the_message_of_the_command(
    automl, server, table, tmp_path, content, options
):
    bad = tmp_path / "bad.csv"
    bad.write_bytes(table.read_bytes() if content is None else content)
    options, before = {"target": "y"} | options, server.stored()
    said = automl("search", bad, *(f"--{k}={v}" for k, v in options.items()), status=1).stderr
    answer = server.send_table("/api/runs", bad, **options)
    assert answer.status_code == 422
    [problem] = answer.json()["problems"]
    assert problem["message"] in said
    assert problem["message"] in answer.json()["detail"]
    assert "--" not in answer.json()["detail"]
    assert server.stored() == before


def test_a_problem_comes_with_its_facts_and_with_remedies_that_are_fields(server, table, tmp_path):
    header, _, *others = table.read_text("utf-8").splitlines()
    (tmp_path / "odd.csv").write_text("\n".join([header, "P000,n.d.,0,0,no", *others]))
    answer = server.send_table("/api/runs", tmp_path / "odd.csv", **QUICK).json()
    [problem] = answer["problems"]
    facts = [problem[key] for key in ("code", "column", "line", "value")]
    assert facts == ["stray_cell", "signal", 2, "n.d."]
    assert "send `missing=n.d.`." in answer["detail"]
    assert problem["remedies"][0]["options"] == {"missing": "n.d."}
    server.start(tmp_path / "odd.csv", **problem["remedies"][0]["options"], **BRIEF)


def test_rows_unlike_training_are_refused_or_if_asked_warned_of(server, run, tmp_path):
    route, new = f"/api/runs/{run}/predictions", tmp_path / "new.csv"
    new.write_text("signal,noise1,noise2\n1%,2%,3%\n")
    assert server.send_table(route, new).json()["detail"].endswith("send `as_is=true`.")
    answer = server.send_table(route, new, as_is=True)
    assert len(answer.json()) == 1
    assert "unlike_training" in [w["code"] for w in json.loads(answer.headers["AutoML-Warnings"])]


def test_new_rows_that_lack_a_column_are_refused(server, run, tmp_path):
    (tmp_path / "new.csv").write_text("noise1,noise2\n1,2\n")
    answer = server.send_table(f"/api/runs/{run}/predictions", tmp_path / "new.csv")
    assert answer.status_code == 422
    assert "signal" in answer.json()["detail"]


@pytest.mark.parametrize(
    ("route", "status", "cause"),
    [
        ("/api/runs/999", 404, "There is no run 999."),
        (f"/api/runs/{10**30}/trials", 404, "There is no run"),
        ("/api/runs/-1/report", 404, "There is no run"),
        ("/api/runs/first", 422, "run: "),
        ("/api/runs?limit=1001", 422, "limit: "),
        ("/api/estimates?offset=-1", 422, "offset: "),
        ("/api/runs/1/trials?sort=params", 422, "sort: "),
    ],
)
def test_a_wrong_address_is_explained(server, route, status, cause):
    answer = server.get(route)
    assert answer.status_code == status
    assert answer.json()["detail"].startswith(cause)


@pytest.mark.parametrize("name", ["../../up.csv", "C:\\tables\\up.csv", "/up.csv"])
def test_the_name_of_an_upload_is_only_a_label(server, table, name):
    files = {"file": (name, table.read_bytes())}
    answer = server.post("/api/runs", files=files, data=QUICK | BRIEF)
    assert server.get(answer.headers["Location"]).json()["data"] == "up.csv"
    places = {path.parents[1] for path in server.folder.rglob("up.csv")}
    assert places == {server.folder / "automl-uploads" / "runs"}


@pytest.mark.parametrize(("name", "kept"), [("AUX.csv", "_AUX.csv"), ("control", "control")])
def test_an_upload_never_has_the_name_of_a_windows_device(tmp_path, name, kept):
    with saved(tmp_path, Upload(name, io.BytesIO(b"a,b"))) as table:
        assert (table.name, table.read_bytes()) == (kept, b"a,b")


def test_every_field_of_the_form_reaches_the_search():
    known = {field.name for record in (ReadOptions, Settings) for field in fields(record)}
    assert SearchFields.model_fields.keys() - known == {"name"}
    assert SearchFields().as_record(Settings) == Settings()
    assert SearchFields().as_record(ReadOptions) == ReadOptions()


def test_openapi_describes_every_route(server):
    description = server.get("/openapi.json").json()
    assert description["info"]["version"] == version("automl-core")
    routes = {
        f"{method.upper()} {path}": operation
        for path, methods in description["paths"].items()
        for method, operation in methods.items()
    }
    assert all(operation["description"] for operation in routes.values())
    assert list(routes["POST /api/runs"]["requestBody"]["content"]) == ["multipart/form-data"]
    manual = (tables.EXAMPLES.parent / "docs" / "service.md").read_text("utf-8")
    assert sorted(routes) == sorted(
        re.findall(r"^\| `((?:GET|POST|DELETE) /api/\S+)`", manual, re.M)
    )


def test_every_way_to_read_a_table_has_a_control(server, table):
    page = server.get(server.draft(table, sheet="any", target="id", event="y", censored="no")).text
    page += server.get(server.draft(table)).text
    named = {*re.findall(r'name="(\w+)"', page), *re.findall(r'<option value="(\w+):', page)}
    second_file, of_new_rows = "labels", "as_is"
    assert {field.name for field in fields(ReadOptions)} - named == {second_file, of_new_rows}
