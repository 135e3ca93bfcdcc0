"""The pages as a group would run them: PostgreSQL, a Dask cluster, and nginx with TLS in front."""

import os
import re
import socket
import ssl
import subprocess
from contextlib import contextmanager, suppress

import httpx
import pytest

from service.browsers import program
from service.servers import BRIEF, QUICK, STALLING, Server, ended, eventually

NGINX = """
daemon off; master_process off; pid nginx.pid; error_log stderr crit;
events {{}}
http {{
    access_log off;
    client_body_temp_path temp; proxy_temp_path temp; fastcgi_temp_path temp;
    uwsgi_temp_path temp; scgi_temp_path temp;
    server {{
        listen 127.0.0.1:{outer} ssl;
        ssl_certificate cert.pem; ssl_certificate_key key.pem;
        location /lab/automl/ {{
            proxy_pass http://127.0.0.1:{inner}/;
            proxy_set_header Host $http_host;
            proxy_set_header X-Forwarded-Proto $scheme;
        }}
    }}
}}
"""
CERTIFICATE = """req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=localhost
-addext subjectAltName=IP:127.0.0.1 -keyout key.pem -out cert.pem"""


@contextmanager
def proxy(folder, inner):
    """A client of nginx, which takes the sub-path off what it passes on."""
    command = [program("openssl"), *CERTIFICATE.split()]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
    with socket.create_server(("127.0.0.1", 0)) as free:
        outer = free.getsockname()[1]
    (folder / "nginx.conf").write_text(NGINX.format(outer=outer, inner=inner), "utf-8")
    nginx = [program("nginx", "/usr/sbin/nginx"), "-p", folder, "-c", "nginx.conf", "-e", "stderr"]
    trusting = ssl.create_default_context(cafile=folder / "cert.pem")
    url = f"https://127.0.0.1:{outer}/lab/automl/"

    def answers():
        assert process.poll() is None
        with suppress(httpx.ConnectError):
            return client.get("/").status_code == 401

    with (
        httpx.Client(base_url=url, verify=trusting, timeout=300, trust_env=False) as client,
        subprocess.Popen(nginx) as process,
    ):
        try:
            eventually(answers)
            yield client
        finally:
            process.terminate()


@pytest.fixture
def cluster(tmp_path, monkeypatch):
    """The address of a scheduler whose one worker is in this process."""
    distributed = pytest.importorskip("distributed", reason="the cluster extra is not installed")
    monkeypatch.chdir(tmp_path)
    with distributed.LocalCluster(
        n_workers=1, processes=False, protocol="tcp", host="127.0.0.1", dashboard_address=None
    ) as cluster:
        yield cluster.scheduler_address


def test_runs_outlive_their_server_behind_a_proxy(
    server, user_of, table, tmp_path, postgres_url, cluster
):
    user = user_of("chromium", 1280, "mouse")
    flags = ("--db", postgres_url, "--root-path", "/lab/automl/")
    with (
        Server(tmp_path, *flags) as first,
        proxy(tmp_path, port := first.base_url.port) as outside,
    ):
        failed, pid = first.stall(table)
        os.kill(pid, 9)
        first.finish(failed, "failed")

        home = str(outside.base_url)
        user.open(f"{home}?token={first.token}")
        assert user.driver.current_url == home
        draft = first.draft(table, **QUICK | STALLING, scorers=[])
        user.open(home + draft.partition("/lab/automl/")[2])
        stalled = first.close_gate()
        user.press("Start the search")
        interrupted, pid = failed + 1, stalled()
        cancelled, waiting = first.start(table), first.start(table, **BRIEF)
        first.post(f"/api/runs/{cancelled}/cancel")
        done = first.get(f"/api/runs/{interrupted}/trials").json()

        user.focus(cancel := user.find("Cancel", "button"))
        first.process.kill()
        user.wait_for("The server does not answer")
        eventually(lambda: ended(pid))
        stalled = first.close_gate()
        flags += ("--port", port, "--cluster", cluster)
        with Server(tmp_path, *flags, token=first.token) as second:
            assert first.token not in second.log.read_text()  # since it was given
            assert stalled() == os.getpid()
            eventually(lambda: "does not answer" not in user.look())
            assert user.driver.switch_to.active_element == cancel
            second.gate.unlink()
            user.wait_for("beats the baseline")

            resumed, unbroken = (
                second.show(interrupted),
                server.finish(server.start(table, **STALLING)),
            )
            for key in ("estimates", "model"):
                assert resumed[key] == unbroken[key]
            assert second.get(f"/api/runs/{interrupted}/trials").json()[: len(done)] == done
            second.finish(waiting)
            assert "worker process died" in second.finish(failed, "failed")["error"]
            assert second.finish(cancelled, "cancelled")["searches"]["finished"] == 0

            assert_links_keep_the_sub_path(second, interrupted, table)
            user.press("Delete…")
            assert "until you delete them too: 4, 3, 1" in user.text
            user.press("Delete")
            assert user.driver.current_url == home
            assert len(list(tmp_path.glob("automl-uploads/*/*/data.csv"))) == 3

            files, outside.auth = {"file": table.read_bytes()}, ("any", first.token)
            started = outside.post("/api/runs", files=files, data=QUICK | BRIEF)
            assert started.headers["Location"] == "/lab/automl/api/runs/5"
            assert outside.get("/api/runs/").headers["Location"] == f"{home}api/runs"
            assert outside.get("/openapi.json").json()["servers"] == [{"url": "/lab/automl"}]


def assert_links_keep_the_sub_path(server, run, table):
    here = f"/lab/automl/runs/{run}"
    uploads = ("/lab/automl/tables", f"{here}/predictions", f"{here}/evaluations")
    pages = [
        server.send_table(server.base_url.join(to), table).headers["Location"] for to in uploads
    ]
    for page in (*pages, "/lab/automl/", here, f"{here}/case", f"{here}/downloads"):
        html = server.get(server.base_url.join(page)).raise_for_status().text
        links = re.findall(r'(?:href|action)="(/[^"]*)"', html)
        assert {link[:12] for link in [page, *links]} == {"/lab/automl/"}
