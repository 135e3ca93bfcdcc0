"""Who may use the server, and what a request may ask for. Every request goes to loopback."""

import socket
import sys
from http.client import HTTPConnection

import pytest
from fastapi.routing import iter_route_contexts

from automl_core.service import api, pages
from service.servers import LINEAR, QUICK, Server

TOKEN = "0123456789abcdef"


@pytest.fixture(scope="module")
def locked(tmp_path_factory):
    """A server with a token, and hardly any time for a search."""
    with Server(tmp_path_factory.mktemp("locked"), "--max-minutes", 0.01, token=TOKEN) as server:
        yield server


@pytest.mark.parametrize("route", ["/", "/api/runs", "/openapi.json", "/nothing"])
@pytest.mark.parametrize("given", ["", f"Bearer {TOKEN[:-1]}", f"Basic {TOKEN}", "Basic ="])
def test_nothing_is_served_without_the_token(locked, route, given):
    answer = locked.get(route, headers={"Authorization": given})
    assert answer.status_code == 401
    assert answer.headers["WWW-Authenticate"].startswith("Basic")


def test_the_token_is_a_bearer_token_or_a_password_under_any_host_name(locked):
    assert locked.get("/api/runs", headers={"Host": "lab.test"}).status_code == 200
    assert locked.get("/", auth=("anyone", TOKEN)).status_code == 200
    assert locked.get("/", auth=(TOKEN, "wrong")).status_code == 401
    assert TOKEN not in locked.log.read_text()


def test_a_search_is_stopped_at_the_time_limit(locked, table):
    locked.gate.touch()
    run = locked.start(table, models="stalling", strategies="all")
    assert "limit of 0.6 seconds" in locked.finish(run, "failed")["error"]


@pytest.mark.parametrize(
    "headers",
    [
        {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"},
        {"Sec-Fetch-Site": "same-site"},
        {"Origin": "http://other.test"},
        {"Origin": "null"},
    ],
)
def test_another_site_starts_nothing_even_with_the_token(server, locked, table, headers):
    for each in (server, locked):
        before = each.stored()
        assert each.send_table("/api/runs", table, headers, **QUICK, **LINEAR).status_code == 403
        assert each.stored() == before


def test_no_route_takes_a_form_from_another_site(server, run):
    routes = iter_route_contexts([*api.router.routes, *pages.router.routes])
    changing = [(method, route.path) for route in routes for method in route.methods - {"GET"}]
    assert {("DELETE", "/api/runs/{run}"), ("POST", "/runs/{run}/delete")} <= set(changing)
    for method, path in changing:
        url, headers = path.format(run=run, key="0" * 48), {"Sec-Fetch-Site": "cross-site"}
        assert server.request(method, url, headers=headers).status_code == 403


def test_another_site_can_link_to_a_page_but_not_fetch_or_frame_it(server):
    def status(use):
        headers = {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": use}
        return server.get("/", headers=headers).status_code

    assert [status(use) for use in ("document", "empty", "iframe")] == [200, 403, 403]
    own = server.get("/", headers={"Origin": str(server.base_url).rstrip("/")})
    assert own.status_code == 200
    assert "frame-ancestors 'none'" in own.headers["Content-Security-Policy"]


@pytest.mark.parametrize(
    ("host", "status"),
    [
        ("localhost:8000", 200),
        ("[::1]:8000", 200),
        ("127.0.0.1", 200),
        ("other.test", 403),
        ("localhost.other.test", 403),
        ("127.0.0.1.other.test:8000", 403),
    ],
)
def test_without_a_token_only_loopback_names_are_answered(server, host, status):
    assert server.get("/api/runs", headers={"Host": host}).status_code == status


@pytest.mark.parametrize(
    "field",
    ["data", "test", "stop_words", "plugin", "plugins", "params", "cluster", "jobs", "db", "sql"],
)
def test_a_request_names_no_path_plugin_cluster_or_sql(server, table, field):
    answer = server.send_table("/api/runs", table, **QUICK, **{field: "anything"})
    assert answer.status_code == 422
    assert answer.json()["detail"].startswith(f"{field}: Extra inputs are not permitted")
    assert server.send_table("/tables", table, **{field: "anything"}).json() == answer.json()


def test_a_path_is_no_substitute_for_an_upload(server, table):
    answer = server.post("/api/runs", data=QUICK | {"file": str(table)})
    assert answer.status_code == 422
    assert answer.json()["detail"].startswith("file: ")


def test_endless_repeats_are_refused(server, table):
    answer = server.send_table("/api/runs", table, **QUICK | {"outer": "1000x3"})
    assert answer.status_code == 422
    assert "at most" in answer.json()["detail"]


def test_an_oversized_upload_is_refused_before_it_is_sent(server):
    connection = HTTPConnection(server.base_url.host, server.base_url.port, timeout=300)
    connection.request("POST", "/api/runs", headers={"Content-Length": "1000001"})
    answer = connection.getresponse()
    assert answer.status == 413
    assert b"limit of 1 MB" in answer.read()
    connection.close()


def test_an_oversized_upload_of_no_stated_length_is_refused(server):
    start = b'--b\r\nContent-Disposition: form-data; name="file"; filename="big.csv"\r\n\r\n'
    chunks, before = iter([start, *[b"1,2\n" * 25_000] * 11]), server.stored()
    headers = {"Content-Type": "multipart/form-data; boundary=b"}
    answer = server.post("/api/runs", content=chunks, headers=headers)
    assert answer.status_code == 413
    assert "limit of 1 MB" in answer.json()["detail"]
    assert server.stored() == before


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (("--host", "0.0.0.0"), "needs a token"),
        (("--host", ""), "needs a token"),
        (("--token", "short"), "can be guessed"),
        (("--max-minutes", "nan"), "must be above 0"),
        (("--root-path", "//other.test"), "must be a path"),
    ],
)
def test_an_unsafe_server_does_not_listen(automl, monkeypatch, flags, cause):
    monkeypatch.delenv("AUTOML_TOKEN", raising=False)
    monkeypatch.setattr(socket, "create_server", lambda *_, **__: pytest.fail("It listened."))
    assert cause in automl("serve", *flags, status=1).stderr


def test_a_missing_extra_is_named(automl, monkeypatch):
    monkeypatch.setitem(sys.modules, "uvicorn", None)
    assert ".[serve]" in automl("serve", "--port", 0, status=1).stderr


def test_a_port_or_a_folder_in_use_is_named(automl, server):
    assert "Cannot listen" in automl("serve", "--port", server.base_url.port, status=1).stderr
    uploads = server.folder / "automl-uploads"
    assert "Another server" in automl("serve", "--port", 0, "--uploads", uploads, status=1).stderr
