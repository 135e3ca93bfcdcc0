"""CSV in which text stays text when a spreadsheet opens it."""

import csv
import json
import re
from collections.abc import Iterable, Sequence
from itertools import chain
from types import SimpleNamespace

_FORMULA = re.compile(r"\s*[-+=@]")
_HARMLESS = re.compile(r"[-+]+|[-+]?[\d.,]+([eE][-+]?\d+)?")  # labels such as "+" and "-1"


def to_csv(header: Sequence[str], rows: Iterable[Iterable[object]]) -> str:
    """Text that would run as a formula gets a leading apostrophe."""
    lines: list[str] = []
    writer = csv.writer(SimpleNamespace(write=lines.append))
    writer.writerows(map(_cell, row) for row in chain([header], rows))
    # Told to end lines with \n, the writer would leave a cell's own \r unquoted.
    return "".join(line.removesuffix("\r\n") + "\n" for line in lines)


def _cell(value: object) -> object:
    if isinstance(value, dict):
        return json.dumps(value, ensure_ascii=False)
    if isinstance(value, str) and _FORMULA.match(value) and not _HARMLESS.fullmatch(value):
        return f"'{value}"
    return value
