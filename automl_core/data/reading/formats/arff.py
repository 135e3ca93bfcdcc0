"""Weka's ARFF, dense and sparse. SciPy's reader takes neither sparse rows nor strings."""

from __future__ import annotations

import re
from array import array
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy import sparse as sp

from automl_core.data.reading import limits
from automl_core.data.reading.grid import Grid, pack, shown
from automl_core.errors import AutoMLError

_QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(.+)", re.IGNORECASE)
_VALUE = re.compile(rf",\s*+({_QUOTED}|[^,]*)")
_ENTRY = re.compile(rf",\s*+(\d{{1,9}})\s+({_QUOTED}|[^,]+)")
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}


@dataclass(frozen=True)
class _Attribute:
    name: str
    numeric: bool
    levels: tuple[str, ...]


def read_arff(text: str) -> Grid:
    stripped = enumerate(map(str.strip, text.split("\n")), 1)
    lines = ((number, line) for number, line in stripped if line and not line.startswith("%"))
    attributes = list(_attributes(lines))
    limits.check_shape(columns=len(attributes), cells=text.count(","))
    body = list(lines)
    names = tuple(attribute.name for attribute in attributes)
    nominal = frozenset(j for j, attribute in enumerate(attributes) if attribute.levels)
    starts = [number for number, _ in body]
    if not any(line.startswith("{") for _, line in body):
        strings = pack((_row(number, line, len(names)) for number, line in body), len(names))
        return Grid.of_strings(names, starts, strings, nominal=nominal)

    stored = np.array([attribute.numeric for attribute in attributes], bool)
    # A sparse row omits zeros, and a nominal attribute's zero is its first level.
    defaults = {j: (*a.levels, "")[0] for j, a in enumerate(attributes) if not a.numeric}
    limits.check_shape(cells=len(body) * len(defaults))
    rows, columns, values, words = array("i"), array("i"), array("d"), []
    for row, (number, line) in enumerate(body):
        entries = _entries(number, line, len(names))
        words.append([entries.pop(j, default) for j, default in defaults.items()])
        rows.extend([row] * len(entries))
        columns.extend(entries)
        values.extend(_number(cell, number, names[j]) for j, cell in entries.items())
    numbers = sp.csc_array((values, (rows, columns)), shape=(len(body), len(names)))[:, stored]
    strings = pack(words, len(defaults))
    return Grid(names, np.array(starts), strings, numbers, stored, nominal=nominal)


def _attributes(lines: Iterator[tuple[int, str]]) -> Iterator[_Attribute]:
    for number, line in lines:
        if line.lower().startswith("@data"):
            return
        if line.lower().startswith("@relation"):
            continue
        match = _ATTRIBUTE.fullmatch(line)
        if not match or match[2].lower().startswith("relational"):
            raise AutoMLError(
                f"Line {number}: {shown(line)} is neither a numeric, nominal, string or date "
                "@attribute nor @data. Correct or delete it."
            )
        kind = match[2]
        levels = _values(kind[1 : kind.rfind("}")]) if kind.startswith("{") else []
        numeric = kind.lower().startswith(("numeric", "real", "integer"))
        yield _Attribute(_unquote(match[1]), numeric, tuple(levels))


def _row(number: int, line: str, width: int) -> list[str]:
    cells = _values(line)
    if len(cells) != width:
        raise AutoMLError(
            f"Line {number} has {len(cells):,} values, but there are {width:,} attributes. Give "
            "one value for each, with ? for a missing one and no weight."
        )
    return cells


def _entries(number: int, line: str, width: int) -> dict[int, str]:
    if not line.startswith("{"):
        return dict(enumerate(_row(number, line, width)))
    listed = "," + line[1:-1]
    entries = {int(index): _unquote(cell) for index, cell in _ENTRY.findall(listed)}
    left_over = _ENTRY.sub("", listed).strip(", ")
    if left_over or not line.endswith("}") or max(entries, default=0) >= width:
        raise AutoMLError(
            f"Line {number} is not a sparse row. Write it as {{index value, ...}}, with indices "
            f"from 0 to {width - 1}."
        )
    return entries


def _number(cell: str, line: int, name: str) -> float:
    try:
        return np.nan if cell == "?" else float(cell)
    except ValueError:
        raise AutoMLError(
            f"Line {line}, column {name!r}: {shown(cell)} is not a number. Correct it, or write ?."
        ) from None


def _values(listed: str) -> list[str]:
    return [_unquote(cell) for cell in _VALUE.findall("," + listed)]


def _unquote(cell: str) -> str:
    cell = cell.strip()
    if len(cell) > 1 and cell[0] == cell[-1] and cell[0] in "'\"":
        return re.sub(r"\\(.)", lambda match: _ESCAPES.get(match[1], match[1]), cell[1:-1])
    return cell
