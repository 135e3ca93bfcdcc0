"""Searches wait their turn, and can be stopped."""

import os
import time
from functools import partial

import pytest

from automl_core import AutoMLError
from automl_core.service.limits import Limits
from cli import tables
from service.servers import BRIEF, LINEAR, QUICK, STALLING, ended, eventually


def test_runs_take_turns_and_one_that_is_cancelled_or_dies_gives_up_its_own(server, table):
    first, pid = server.stall(table)
    second, before = server.start(table, **STALLING), server.stored()
    shown = server.show(first)
    assert (shown["status"], shown["searches"]) == ("running", {"finished": 1, "planned": 4})
    assert (shown["estimates"], server.show(second)["status"]) == ({}, "queued")
    assert server.get(f"/api/runs/{first}/report").status_code == 409
    assert server.send_table(f"/api/runs/{second}/predictions", table).status_code == 409

    answer = server.send_table("/api/runs", table, **QUICK, **LINEAR)
    assert (answer.status_code, answer.headers["Retry-After"]) == (503, "30")
    assert "queue of searches is full" in answer.json()["detail"]
    assert server.stored() == before

    stalled = server.close_gate()
    for _ in range(2):
        shown = server.post(f"/api/runs/{first}/cancel").json()
        assert (shown["status"], shown["searches"]["finished"]) == ("cancelled", 1)
    eventually(lambda: ended(pid))
    third = server.start(table, **BRIEF)
    os.kill(stalled(), 9)
    assert "worker process died" in server.finish(second, "failed")["error"]
    assert server.finish(third)["searches"] == {"finished": 1, "planned": 1}
    assert server.post(f"/api/runs/{third}/cancel").status_code == 409


def test_a_run_that_is_cancelled_as_it_starts_gives_up_its_turn(server, table):
    server.gate.touch()
    server.post(f"/api/runs/{server.start(table, **STALLING)}/cancel").raise_for_status()
    server.finish(server.start(table, **BRIEF))


def test_a_search_that_takes_too_much_memory_fails_and_can_be_resumed(server, table):
    greedy = server.folder / "greedy"
    greedy.write_text("300000000")
    server.gate.touch()  # so that it cannot end between two measurements
    run = server.start(table, **STALLING)
    assert "more memory than this server's limit of 700 MB" in server.finish(run, "failed")["error"]
    assert "limit of 700 MB" in server.get(f"/runs/{run}").text
    greedy.unlink()
    server.gate.unlink()
    assert server.post(f"/api/runs/{run}/resume").json()["error"] is None
    server.finish(run)
    assert server.post(f"/api/runs/{run}/resume").status_code == 409


def test_work_is_stopped_at_the_time_limit():
    with pytest.raises(AutoMLError, match=r"limit of 0\.2 seconds"):
        Limits(None).run(partial(time.sleep, 3600), 0.2)


def test_deleting_a_running_run_stops_it_and_leaves_nothing(server, table):
    before = server.stored()
    run, pid = server.stall(table)
    assert server.delete(f"/api/runs/{run}").status_code == 204
    assert server.stored() == before
    eventually(lambda: ended(pid))
    assert server.delete(f"/api/runs/{run}").status_code == 404


def test_a_run_that_was_started_elsewhere_is_shown_but_not_cancelled(automl, server, monkeypatch):
    def interrupt(*_, **__):
        raise KeyboardInterrupt

    tables.write_table()
    monkeypatch.setattr("automl_core.search.nested.run_search", interrupt)
    automl(*tables.LINEAR, "--db", server.folder / "automl.db", status=130)
    [run] = server.get("/api/runs?limit=1").json()
    assert run["status"] == "unfinished"
    assert "Interrupted" in server.get(f"/runs/{run['run']}").text
    answer = server.post(f"/api/runs/{run['run']}/cancel")
    assert answer.status_code == 409
    assert "not started by this server" in answer.json()["detail"]
