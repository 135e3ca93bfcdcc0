"""What the tests of several pages share."""

import csv
import json

from command import run_automl

MARKUP = "<b>sig</b> &amp; 50%41"


def write_rows(path, header, rows):
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([header, *rows])
    return path


def number_of(user):
    return int(user.driver.current_url.rpartition("/")[2])


def options_of(server, run):
    """As stored, which is how the search read its table."""
    sql = f"SELECT option, value FROM run_options WHERE run_id = {run}"
    rows = json.loads(
        run_automl("query", sql, "--db", server.folder / "automl.db", "--json").stdout
    )
    options = {row["option"]: row["value"] for row in rows}
    return {
        name: json.loads(text) if text.startswith("[") else text for name, text in options.items()
    }
