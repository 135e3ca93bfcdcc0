"""The pages as a group would run them: PostgreSQL, a Dask cluster, and nginx with TLS in front."""

import socket
import ssl
import subprocess
from contextlib import closing, contextmanager, suppress

import httpx
import pytest

from cli.tables import read_csv
from service.browsers import program
from service.servers import LINEAR, QUICK, Server, eventually
from workers.test_cluster import Cluster

TOKEN = "0123456789abcdef"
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
def cluster(tmp_path):
    with closing(Cluster(tmp_path)) as cluster:
        cluster.start("worker", "--no-nanny", "--nthreads", "1")
        yield cluster


def test_a_run_goes_from_upload_to_deletion_and_outlives_the_server(
    user_of, table, tmp_path, postgres_url, cluster
):
    first, second = user_of("chromium", 360, "mouse"), user_of("firefox", 1280, "keyboard")
    flags = ("--db", postgres_url, "--cluster", cluster.address, "--root-path", "/lab/automl/")
    cluster.client.wait_for_workers(1, timeout=300)
    with (
        Server(tmp_path, *flags, token=TOKEN) as server,
        proxy(tmp_path, port := server.base_url.port) as outside,
    ):
        home = str(outside.base_url)
        for user in (first, second):
            user.open(outside.base_url.copy_with(username="any", password=TOKEN))
            user.open(home)
        first.attach("Your table", table)
        first.press("Upload")
        first.open(first.driver.current_url + "?trials=3&outer=1x3&models=stalling&strategies=all")
        first.choose("Target", "y")
        stalled = server.close_gate()
        first.press("Start the search")
        assert stalled() == cluster.workers()[0].pid

        second.open(home)
        second.press("1. data.csv")
        second.focus(cancel := second.find("Cancel", "button"))
        server.process.kill()
        for user in (first, second):
            user.wait_for("The server does not answer")
        with Server(tmp_path, *flags, "--port", port, token=TOKEN):
            eventually(lambda: "does not answer" not in second.look())
            assert second.driver.switch_to.active_element == cancel
            server.gate.unlink()
            for user in (first, second):
                user.wait_for("The model beats the baseline")
            use_the_run(first, second, table)
            assert second.driver.current_url == home
            assert list(tmp_path.glob("automl-uploads/runs/*")) == []

            files, outside.auth = {"file": table.read_bytes()}, ("any", TOKEN)
            started = outside.post("/api/runs", files=files, data=QUICK | LINEAR)
            assert started.headers["Location"] == "/lab/automl/api/runs/2"
            assert outside.get("/api/runs/").headers["Location"] == f"{home}api/runs"
            assert outside.get("/openapi.json").json()["servers"] == [{"url": "/lab/automl"}]


def use_the_run(first, second, table):
    first.press("Read the report")
    first.press("Back to run 1")
    first.attach("New rows", table)
    first.press("Predict")
    assert len(read_csv(first.download("Download CSV").read_text("utf-8-sig"))) == 60
    second.attach("New rows", table)
    second.press("Evaluate…")
    second.press("Evaluate")
    assert "it was trained on some or all of these rows" in second.text
    second.press("Delete…")
    second.press("Delete")
