"""Weka's ARFF, dense and sparse. SciPy's reader takes neither sparse rows nor strings."""

import re
from array import array
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse as sp

from automl_core.core.problems import AutoMLError, remedy
from automl_core.io import limits
from automl_core.io.grid import Grid, pack, shown

_QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_UNCOMMENTED = re.compile(rf"(?:{_QUOTED}|[^%])*+")
_ATTRIBUTE = re.compile(
    rf"@attribute\s+(?P<name>{_QUOTED}|[^\s{{]++)\s*(?:\{{(?P<levels>.*)\}}"
    r"|(?P<numeric>numeric|real|integer)\b.*|string|(?P<date>date)\b\s*(?P<format>.*))",
    re.IGNORECASE,
)
_VALUE = re.compile(rf",\s*+((?:{_QUOTED})(?=\s*(?:,|$))|[^,]*)")
_TOKEN = re.compile(rf"{_QUOTED}|[^\s,]+")
_ENTRY = re.compile(rf",\s*+(\d{{1,9}})\s+({_QUOTED}|[^,]+)")
_WEIGHT = re.compile(r"[\s,]\{\s*([\d.]+)\s*\}$")
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}

# Java's SimpleDateFormat as `strptime` spells it: by the whole field, or else by its letter.
_DATE_FIELDS = {
    **{"yy": "%y", "y": "%Y", "MMMM": "%B", "MMM": "%b", "M": "%m", "d": "%d", "D": "%j"},
    **{"EEEE": "%A", "E": "%a", "H": "%H", "h": "%I", "m": "%M", "s": "%S", "S": "%f"},
    **{"a": "%p", "Z": "%z", "X": "%z", "z": "%Z"},
}


@dataclass(frozen=True)
class _Attribute:
    name: str
    numeric: bool
    levels: tuple[str, ...]
    date_format: str | None


def read_arff(text: str, *_: object) -> Grid:
    stripped = enumerate(map(_without_comment, text.split("\n")), 1)
    lines = ((number, line) for number, line in stripped if line)
    attributes = list(_attributes(lines))
    limits.check_shape(columns=len(attributes), cells=text.count(","))
    body = [(number, _without_weight(number, line)) for number, line in lines]
    sparse = any(line.startswith("{") for _, line in body)
    grid = (_sparse_grid if sparse else _dense_grid)(attributes, body)
    nominal = frozenset(j for j, attribute in enumerate(attributes) if attribute.levels)
    formats = {each.name: each.date_format for each in attributes if each.date_format}
    return replace(grid, nominal=nominal, date_formats=formats)


def _dense_grid(attributes: list[_Attribute], body: list[tuple[int, str]]) -> Grid:
    names = [attribute.name for attribute in attributes]
    strings = pack((_row(number, line, len(names)) for number, line in body), len(names))
    return Grid.of_strings(names, [number for number, _ in body], strings)


def _sparse_grid(attributes: list[_Attribute], body: list[tuple[int, str]]) -> Grid:
    names = tuple(attribute.name for attribute in attributes)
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
    starts = np.array([number for number, _ in body])
    return Grid(names, starts, pack(words, len(defaults)), numbers, stored)


def _without_comment(line: str) -> str:
    code = _UNCOMMENTED.match(line) if "%" in line else None
    return (code[0] if code else line).strip()


def _without_weight(number: int, line: str) -> str:
    weight = _WEIGHT.search(line) if line.endswith("}") else None
    if weight is None:
        return line
    if not re.fullmatch(r"1(\.0*)?", weight[1]):
        message = f"Line {number} has the weight {weight[1]}. Put the weights in a column."
        raise AutoMLError(message, remedy("To name that", weight=None))
    return line[: weight.start()].rstrip(", \t")


def _attributes(lines: Iterator[tuple[int, str]]) -> Iterator[_Attribute]:
    for number, line in lines:
        if line.lower().startswith("@data"):
            return
        if line.lower().startswith("@relation"):
            continue
        match = _ATTRIBUTE.fullmatch(line)
        if not match:
            raise AutoMLError(
                f"Line {number}: {shown(line)} is neither a numeric, nominal, string or date "
                "@attribute nor @data. Correct or delete it."
            )
        levels = _values(match["levels"] or "")
        levels = levels if len(levels) > 1 else _tokens(match["levels"] or "")
        date_format = _date_format(number, match["format"]) if match["format"] else None
        yield _Attribute(_unquote(match["name"]), bool(match["numeric"]), (*levels,), date_format)


def _date_format(number: int, pattern: str) -> str:
    def translate(match: re.Match[str]) -> str:
        if not match[1]:
            return (match[0].strip("'") or "'").replace("%", "%%")
        if field := _DATE_FIELDS.get(match[0], _DATE_FIELDS.get(match[1])):
            return field
        raise AutoMLError(f"Line {number}: {match[0]!r} in a date format is not supported.")

    return re.sub(r"([A-Za-z])\1*|'[^']*'|%", translate, _unquote(pattern))


def _row(number: int, line: str, width: int) -> list[str]:
    """Weka also splits at spaces. Commas come first, as other programs leave spaces unquoted."""
    cells = _values(line)
    if len(cells) != width and len(cells := _tokens(line)) != width:
        raise AutoMLError(
            f"Line {number} has {len(cells):,} values, but there are {width:,} attributes. Give "
            "one value for each, with ? for a missing one and quotes around one with a space or %."
        )
    return cells


def _entries(number: int, line: str, width: int) -> dict[int, str]:
    if not line.startswith("{"):
        return dict(enumerate(_row(number, line, width)))
    pairs = "," + line[1:-1]
    entries = {int(index): _unquote(cell) for index, cell in _ENTRY.findall(pairs)}
    left_over = _ENTRY.sub("", pairs).strip(", ")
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
        message = f"Line {line}, column {name!r}: {shown(cell)} is not a number. Correct it."
        raise AutoMLError(message) from None


def _values(line: str) -> list[str]:
    return [_unquote(cell) for cell in _VALUE.findall("," + line)]


def _tokens(line: str) -> list[str]:
    return [_unquote(cell) for cell in _TOKEN.findall(line)]


def _unquote(cell: str) -> str:
    cell = cell.strip()
    if len(cell) > 1 and cell[0] == cell[-1] and cell[0] in "'\"":
        return re.sub(r"\\(.)", lambda match: _ESCAPES.get(match[1], match[1]), cell[1:-1])
    return cell
