"""Messages are written for the command line, and a page names its own controls instead."""

import ast
import re
from pathlib import Path

import pytest

import automl_core
from automl_core.search.tuning.search import Search
from automl_core.service.pages.wording import LABELS, plain

SOURCE = Path(automl_core.__file__).parent


@pytest.mark.parametrize(
    ("message", "shown"),
    [
        ("To skip that, pass --data-line 4.", "To skip that, use “First line of data: 4”."),
        ("Pass --dates dmy or --dates mdy.", "Use “Dates: Day first” or “Dates: Month first”."),
        ("If so, pass --missing NA.", "If so, use “Missing values: NA”."),
        ("Pass it to --missing if it is a code.", "Add it to “Missing values” if it is a code."),
        ("For decimals, pass --decimal ,", "For decimals, use “Decimal mark: Comma”"),
        ("Pass --no-header instead.", "Use “No column names” instead."),
        ("It's odd: pass --group \"Bob's --drop\".", "It's odd: use “Group: \"Bob's --drop\"”."),
        ("'a. B' fell. See `automl show 1`. 'c' too.", "'a. B' fell. 'c' too."),
        ("A worker died. Try again with fewer --jobs.", "A worker died."),
        ("In the --test file: '--drop' is absent.", "In the test file: '--drop' is absent."),
        ("--confidence must lie below 1.", "confidence must lie below 1."),
        ("Rows pass the test, 'pass' -- or not.", "Rows pass the test, 'pass' -- or not."),
    ],
)
def test_a_message_is_reworded(message, shown):
    assert plain(message) == shown


def messages():
    """Every string of the engine that names a flag or a command, with 7 for what it fills in."""
    for file in SOURCE.rglob("*.py"):
        for node in ast.walk(ast.parse(file.read_text("utf-8"))):
            parts = node.values if isinstance(node, ast.JoinedStr) else [node]
            text = "".join(str(p.value) if isinstance(p, ast.Constant) else "7" for p in parts)
            if file.parent.name not in ("cli", "pages") and re.search("--[a-z]|`automl .*`", text):
                yield text


def test_no_message_of_the_engine_keeps_a_flag():
    found = list(messages())
    assert len(found) > 100
    assert [text for text in map(plain, found) if re.search("--[a-z]|`automl .*`", text)] == []


def test_every_control_that_a_message_can_name_is_on_the_page(server, table):
    page = server.get(server.draft(table, sheet="1", find="o")).text
    words = {" ".join(text.split()) for text in re.findall(">([^<]+)<", page)}
    assert {LABELS[field] for field in LABELS.keys() & Search.model_fields} - words == set()
