import os
from contextlib import ExitStack
from functools import cache

import pytest

from cli.tables import write_table
from service.servers import Server

pytest.importorskip("fastapi", reason="the serve extra is not installed")

collect_ignore = [] if os.environ.get("SLOW_TESTS") else ["pages"]  # they drive a browser

USERS = [("chromium", 360, "mouse")]  # each has a browser, its width, and their hands
if os.environ.get("BOTH_BROWSERS"):
    USERS = [("chromium", 1280, "keyboard"), ("firefox", 360, "mouse")]


@pytest.fixture(scope="session")
def table(tmp_path_factory):
    path = tmp_path_factory.mktemp("tables") / "data.csv"
    write_table(path)
    return path


@pytest.fixture(scope="session")
def shared_server(tmp_path_factory):
    limits = ("--max-queue", 2, "--max-upload", 1, "--max-memory", 700)
    with Server(tmp_path_factory.mktemp("server"), *limits) as server:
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


@pytest.fixture(scope="session")
def user_of(tmp_path_factory, shared_server):
    """Gives a user at the browser named, which is started once and given the server's link."""
    from service import browsers

    with ExitStack() as running:

        @cache
        def start(browser):
            downloads = tmp_path_factory.mktemp("downloads")
            driver = running.enter_context(getattr(browsers, browser)(downloads))
            driver.get(shared_server.link)
            return driver, downloads

        def user(browser, width, hands):
            driver, downloads = start(browser)
            browsers.resize(driver, width)
            return browsers.User(driver, downloads, keyboard=hands == "keyboard")

        yield user


@pytest.fixture(params=USERS, ids=lambda user: user[0])
def user(request, user_of):
    user = user_of(*request.param)
    yield user
    if user.texts("#silence"):  # a progress page would go on asking
        user.driver.get("about:blank")
