"""The default run on each table of a folder: its estimate, and its cost beside the patients' run.

python benchmarks/tables.py FOLDER [--only TABLE ...]
"""

import argparse
import json
import re
from pathlib import Path

from common import AUTOML, PATIENTS, Entry, Usage, entries, measure


def search(entry: Entry) -> Usage:
    flags = {"--target": entry.target, "--group": entry.group, "--text": entry.text, "--jobs": 1}
    given = [part for flag, value in flags.items() if value for part in (flag, value)]
    return measure(AUTOML, "search", entry.path.resolve(), *given, "--json")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", nargs="+")
    options = parser.parse_args()
    unit = None
    print(f"{'table':17}{'outer':>6}{'estimate':>25}{'CPU s':>7}{'ratio':>6}{'MB':>6}  model")
    for entry in [
        Entry(PATIENTS, "diagnosis", False, "", ""),
        *entries(options.folder, options.only),
    ]:
        used = search(entry)
        run, unit = json.loads(used.output), unit or used.cpu
        estimate = "{value:.4f} ({low:.4f}-{high:.4f})".format(**run["estimate"])
        stray = re.findall(r"\w+Warning(?=:)", used.messages)  # a library's, such as RuntimeWarning
        print(
            f"{entry.name:17}{run['settings']['outer']:>6}{estimate:>25}{used.cpu:7.0f}"
            f"{used.cpu / unit:6.1f}{used.bytes / 1e6:6.0f} ",
            run["model"]["name"],
            *sorted({warning["code"] for warning in run["warnings"]}),
            *stray,
            flush=True,
        )


if __name__ == "__main__":
    main()
