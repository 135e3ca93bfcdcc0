"""Who may use the server, and what a request may ask for. Every request goes to loopback."""

import re
import socket
import sys
from http.client import HTTPConnection

import httpx
import pytest
from fastapi.routing import iter_route_contexts

from automl_core.service import api, pages
from automl_core.service.server import stored_token
from service.servers import LINEAR, QUICK


@pytest.mark.parametrize("route", ["/", "/api/runs", "/openapi.json", "/nothing"])
@pytest.mark.parametrize("given", ["", "Bearer {:.31}", "Basic {}", "Basic ="])
def test_nothing_is_served_without_the_token(server, route, given):
    answer = server.get(route, headers={"Authorization": given.format(server.token)})
    assert answer.status_code == 401
    assert answer.headers["WWW-Authenticate"].startswith("Basic")


def test_the_token_is_a_bearer_token_or_a_password_under_any_host_name(server):
    assert server.get("/api/runs", headers={"Host": "lab.test"}).status_code == 200
    assert server.get("/", auth=("anyone", server.token)).status_code == 200
    assert server.get("/", auth=(server.token, "wrong")).status_code == 401


def test_the_printed_link_leaves_a_cookie_in_place_of_its_token(server):
    with httpx.Client(trust_env=False) as browser:
        assert browser.get(server.link + "0").status_code == 401
        answer = browser.get(server.link)
        assert answer.headers["Location"] == "/"
        assert "HttpOnly" in answer.headers["Set-Cookie"]
        assert server.token not in answer.headers["Set-Cookie"]
        assert browser.get(server.url("/api/runs")).status_code == 200
        [name] = browser.cookies
        assert browser.get(server.url("/"), headers={"Cookie": f"{name}=0"}).status_code == 401


def test_a_made_token_is_private_and_lasts(server, tmp_path):
    uploads = server.folder / "automl-uploads"
    assert stored_token(uploads) == server.token != stored_token(tmp_path)
    assert len(server.token) == 32
    if sys.platform != "win32":
        assert (uploads / "token").stat().st_mode & 0o077 == 0


@pytest.mark.parametrize(
    "headers",
    [
        {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"},
        {"Sec-Fetch-Site": "same-site"},
        {"Origin": "http://other.test"},
        {"Origin": "null"},
    ],
)
def test_another_site_starts_nothing_even_with_the_token(server, table, headers):
    before = server.stored()
    assert server.send_table("/api/runs", table, headers, **QUICK, **LINEAR).status_code == 403
    assert server.stored() == before


def test_no_route_takes_a_form_from_another_site(server, run):
    routes = iter_route_contexts([*api.router.routes, *pages.router.routes])
    changing = [(method, route.path) for route in routes for method in route.methods - {"GET"}]
    assert {("DELETE", "/api/runs/{run}"), ("POST", "/runs/{run}/delete")} <= set(changing)
    for method, path in changing:
        url, headers = re.sub(r"\{.*?\}", str(run), path), {"Sec-Fetch-Site": "cross-site"}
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
    headers = {"Content-Length": "1000001", "Authorization": f"Bearer {server.token}"}
    connection.request("POST", "/api/runs", headers=headers)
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
        (("--token", ""), "can be guessed"),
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
