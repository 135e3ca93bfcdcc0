"""What `automl --help` costs, and what a second core gains. It needs an idle machine.

    python benchmarks/command_line.py [--against REVISION]

Two cores seldom do twice the work of one. Two separate commands at once show what they can do.
With a revision, it only compares the CPU time of the default run on the patients with that one's.
"""

import argparse
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from statistics import median

from common import AUTOML, PATIENTS, Usage, checkout, measure


def in_turn(rounds: int, *runs: Callable[[], Usage]) -> list[tuple[Usage, ...]]:
    """Alternates the runs, so that a slow spell falls on them all."""
    return list(zip(*([run() for run in runs] for _ in range(rounds)), strict=True))


def twice_at_once(run: Callable[[], Usage]) -> Usage:
    with ThreadPoolExecutor(2) as pool:
        both = [pool.submit(run), pool.submit(run)]
    return max((future.result() for future in both), key=lambda used: used.wall)


def compare(revision: str) -> None:
    search = [sys.executable, "-m", "automl_core.cli", "search", PATIENTS]
    search += ["--target", "diagnosis", "--jobs", 1]
    sides = (partial(measure, *search, env=env) for env in (None, checkout(revision)))
    ours, theirs = (median(run.cpu for run in runs) for runs in in_turn(3, *sides))
    print(f"The patients: {ours / theirs:.2f}× {revision} ({ours:.1f} s against {theirs:.1f} s)")


def main() -> None:
    starts = [AUTOML, "--help"], [sys.executable, "-c", "import click"]
    pairs = in_turn(21, *(partial(measure, *command) for command in starts))
    ours, bare = (median(run.cpu for run in runs) for runs in pairs)
    print(f"--help: {ours / bare:.2f}× a bare import of click ({ours:.3f} s against {bare:.3f} s)")

    for outer in ("5x10", "20x10"):
        search = [AUTOML, "search", PATIENTS, "--target", "diagnosis", "--outer", outer, "--jobs"]
        alone, shared = (partial(measure, *search, jobs) for jobs in (1, 2))
        turns = in_turn(3, alone, shared, partial(twice_at_once, alone))
        one, two, apart = (median(run.wall for run in runs) for runs in turns)
        print(
            f"Two jobs, --outer {outer}: {one / two:.2f}× ({one:.1f} s against {two:.1f} s, "
            f"start-up included); two separate commands gain {2 * one / apart:.2f}×",
            flush=True,
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--against")
    revision = parser.parse_args().against
    compare(revision) if revision else main()
