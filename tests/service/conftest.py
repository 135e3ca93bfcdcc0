import pytest

from browser import page  # noqa: F401
from cli.tables import write_table
from service.servers import Server

pytest.importorskip("fastapi", reason="the serve extra is not installed")


@pytest.fixture(scope="session")
def table(tmp_path_factory):
    path = tmp_path_factory.mktemp("tables") / "data.csv"
    write_table(path)
    return path


@pytest.fixture(scope="session")
def shared_server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("server"), "--max-queue", 2, "--max-upload", 1) as server:
        yield server


@pytest.fixture
def server(shared_server):
    """One server for most tests. Each leaves its queue empty."""
    yield shared_server
    for run in shared_server.get("/api/runs").json():
        if run["status"] in ("queued", "running"):
            shared_server.post(f"/api/runs/{run['run']}/cancel")
    shared_server.gate.unlink(missing_ok=True)


@pytest.fixture(scope="session")
def run(shared_server, table):
    """The number of a complete run on the shared server."""
    return shared_server.finish(shared_server.start(table))["run"]
