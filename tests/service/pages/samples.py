"""What the tests of several pages share."""

import csv

from automl_core.store.database import open_database
from automl_core.store.runs import find_run

MARKUP = "<b>sig</b> &amp; 50%41"


def write_rows(path, header, rows):
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([header, *rows])
    return path


def number_of(user):
    return int(user.driver.current_url.rpartition("/")[2])


def options_of(server, run):
    """As stored, which is how the search read its table."""
    with open_database(str(server.folder / "automl.db")).reading() as connection:
        return find_run(connection, run).setup.read_options
