"""CSV in which text stays text when a spreadsheet opens it."""

import csv
import io
import json
import re
from collections.abc import Iterable, Sequence
from itertools import chain

_FORMULA = re.compile(r"\s*[-+=@]")
_HARMLESS = re.compile(r"[-+]+|[-+]?[\d.,]+([eE][-+]?\d+)?")  # labels such as "+" and "-1"


def to_csv(header: Sequence[str], rows: Iterable[Iterable[object]]) -> str:
    """Text that would run as a formula gets a leading apostrophe."""
    text = io.StringIO()
    csv.writer(text).writerows(map(_cell, row) for row in chain([header], rows))
    return text.getvalue()


def _cell(value: object) -> object:
    if isinstance(value, dict):
        return json.dumps(value, ensure_ascii=False)
    if isinstance(value, str) and _FORMULA.match(value) and not _HARMLESS.fullmatch(value):
        return f"'{value}"
    return value
