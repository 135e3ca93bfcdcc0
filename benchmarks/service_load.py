"""Clients read from `automl serve` as fast as they can, for as long as a search writes.

    python benchmarks/service_load.py [--clients 20] [--db postgresql://...]

It exits with an error if any request fails, or if the search does.
"""

import argparse
import re
import secrets
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import cycle

import httpx

from common import PATIENTS

ROUTES = ("/api/runs", "/api/runs/{run}", "/api/runs/{run}/trials", "/api/estimates", "/runs/{run}")
TOKEN = secrets.token_hex(16)


@contextmanager
def server(db: str) -> Iterator[str]:
    command = [sys.executable, "-m", "automl_core.cli", "serve", "--port", "0", "--jobs", "1"]
    command += ["--token", TOKEN]
    with (
        tempfile.TemporaryDirectory() as folder,
        subprocess.Popen([*command, "--db", db], cwd=folder, stderr=subprocess.PIPE) as process,
    ):
        try:
            said = process.stderr.readline().decode()
            address = re.search(r"http://\S+", said)
            yield address[0] if address else sys.exit(said)
        finally:
            process.terminate()
            print(process.stderr.read().decode(), end="", file=sys.stderr)


def connect(url: str) -> httpx.Client:
    headers = {"Authorization": f"Bearer {TOKEN}"}
    return httpx.Client(base_url=url, headers=headers, timeout=60, trust_env=False)


def start(client: httpx.Client, outer: str) -> int:
    files = {"file": (PATIENTS.name, PATIENTS.read_bytes())}
    answer = client.post("/api/runs", files=files, data={"target": "diagnosis", "outer": outer})
    return answer.raise_for_status().json()["run"]


def wait(client: httpx.Client, run: int) -> dict:
    while (shown := client.get(f"/api/runs/{run}").json())["status"] in ("queued", "running"):
        time.sleep(0.2)
    return shown


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clients", type=int, default=20)
    parser.add_argument("--db", default="automl.db", help="by default a new SQLite file")
    flags = parser.parse_args()
    seconds: list[float] = []
    errors: list[str] = []
    searching = True

    def read(url: str, run: int) -> None:
        with connect(url) as client:
            for route in cycle(ROUTES):
                if not searching:
                    return
                began = time.perf_counter()
                try:
                    client.get(route.format(run=run)).raise_for_status()
                except httpx.HTTPError as error:
                    errors.append(repr(error))
                seconds.append(time.perf_counter() - began)

    with server(flags.db) as url, connect(url) as client, ThreadPoolExecutor(flags.clients) as pool:
        wait(client, start(client, "1x3"))  # so that there are estimates to read
        run, began = start(client, "auto"), time.perf_counter()
        readers = [pool.submit(read, url, run) for _ in range(flags.clients)]
        try:
            shown = wait(client, run)
        finally:
            searching = False
        took = time.perf_counter() - began
        for reader in readers:
            reader.result()

    percentiles = statistics.quantiles(seconds, n=100)
    print(f"run: {shown['status']}, {shown['searches']['finished']} searches in {took:.0f} s")
    print(f"{flags.clients} clients: {len(seconds):,} requests, {len(errors):,} errors")
    print(f"latency: median {percentiles[49]:.3f} s, 99th percentile {percentiles[98]:.3f} s")
    if errors or shown["status"] != "complete":
        sys.exit(errors[0] if errors else shown["error"])


if __name__ == "__main__":
    main()
