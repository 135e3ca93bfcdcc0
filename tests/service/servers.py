"""`automl serve` in a process of its own, with a client for it."""

import os
import re
import subprocess
import sys
import time
from pathlib import Path

import httpx
import psutil

PLUGIN = Path(__file__).with_name("plugin.py")
QUICK = {"target": "y", "trials": 3, "outer": "1x3", "inner": 2}
LINEAR = {"models": "l2_logistic", "scorers": "f_test"}
STALLING = {"models": "stalling", "strategies": "all"}
BRIEF = STALLING | {"outer": "none"}  # one search, which the gate lets pass

PATIENCE = int(os.environ.get("TEST_PATIENCE", 120))


def eventually(look, instead=str):
    """The first true answer of `look`. `instead` says what there was, if none comes."""
    deadline, pause = time.monotonic() + PATIENCE, 0.02
    while time.monotonic() < deadline:
        if answer := look():
            return answer
        time.sleep(pause := min(1.3 * pause, 0.25))
    raise AssertionError(f"It never happened. {instead()}")


def ended(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


class Server(httpx.Client):
    def __init__(self, folder, *flags, token=None):
        self.folder, self.gate, self.log = folder, folder / "gate", folder / "log"
        command = [sys.executable, "-m", "automl_core.cli", "serve", "--port", 0, "--jobs", 1]
        others = {name: value for name, value in os.environ.items() if "AUTOML" not in name}
        with self.log.open("w") as log:
            self.process = subprocess.Popen(
                [str(word) for word in [*command, "--plugin", PLUGIN, *flags]],
                cwd=folder,
                env=others | {"AUTOML_TOKEN": token or ""},
                stderr=log,
            )
        self.link = eventually(self._address)
        address, _, made = self.link.partition("?token=")
        self.token = token or made
        super().__init__(
            base_url=address,
            headers={"Authorization": f"Bearer {self.token}"},
            timeout=300,
            trust_env=False,
        )

    def _address(self):
        assert self.process.poll() is None, self.log.read_text()
        found = re.search(r"http://\S+(?=\s)", self.log.read_text())
        return found and found[0]

    def __exit__(self, *error):
        super().__exit__(*error)
        self.process.terminate()
        self.process.wait()
        assert "Traceback" not in self.log.read_text()

    def url(self, path=""):
        return str(self.base_url).rstrip("/") + path

    def send_table(self, route, table, headers=None, **fields):
        files = {"file": (table.name, table.read_bytes())}
        return self.post(route, files=files, data=fields, headers=headers)

    def start(self, table, **fields):
        answer = self.send_table("/api/runs", table, **QUICK | (fields or LINEAR))
        assert answer.status_code == 202, answer.text
        return answer.json()["run"]

    def draft(self, table, **fields):
        """The page on which to choose a table's target. Its search will be quick."""
        quick = {name: value for name, value in (QUICK | LINEAR).items() if name != "target"}
        answer = self.send_table("/tables", table, **quick | fields)
        return str(self.base_url.join(answer.headers["Location"]))

    def stall(self, table):
        """Starts a run that stops in its second search. Gives its number and its process."""
        stalled = self.close_gate()
        return self.start(table, **STALLING), stalled()

    def close_gate(self):
        """Gives a function that waits for a process to stall, and gives its id."""
        stalled = self.folder / "stalled"
        stalled.write_text("")
        self.gate.touch()
        return lambda: int(eventually(stalled.read_text))

    def show(self, run):
        return self.get(f"/api/runs/{run}").raise_for_status().json()

    def finish(self, run, status="complete"):
        def ended():
            shown = self.show(run)
            return shown["status"] not in ("queued", "running") and shown

        shown = eventually(ended)
        assert shown["status"] == status, shown["error"]
        return shown

    def stored(self):
        """What a refused request must leave as it was."""
        return len(self.get("/api/runs").json()), sorted(self.folder.glob("automl-uploads/runs/*"))
