"""What `automl --help` costs, and what a second core gains. It needs an idle machine.

python benchmarks/command_line.py
"""

import sys
from statistics import median

from common import AUTOML, PATIENTS, Usage, measure


def in_turn(first: list[object], second: list[object], rounds: int) -> tuple[list[Usage], ...]:
    """Alternates two commands, so that a slow spell falls on both."""
    return tuple(zip(*((measure(*first), measure(*second)) for _ in range(rounds)), strict=True))


def main() -> None:
    pairs = in_turn([AUTOML, "--help"], [sys.executable, "-c", "import click"], 21)
    ours, bare = (median(run.cpu for run in runs) for runs in pairs)
    print(f"--help: {ours / bare:.2f}× a bare import of click ({ours:.3f} s against {bare:.3f} s)")

    search = [AUTOML, "search", PATIENTS, "--target", "diagnosis", "--jobs"]
    one, two = (median(run.wall for run in runs) for runs in in_turn([*search, 1], [*search, 2], 5))
    print(f"Two jobs: {one / two:.2f}× ({one:.1f} s against {two:.1f} s, start-up included)")


if __name__ == "__main__":
    main()
