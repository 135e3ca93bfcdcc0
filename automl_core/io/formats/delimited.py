"""CSV, TSV and their relatives."""

from __future__ import annotations

import csv
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import replace

from automl_core.core.options import ReadOptions
from automl_core.core.problems import AutoMLError, Problem, remedy
from automl_core.io import limits
from automl_core.io.formats.header import (
    Record,
    filled,
    find_header,
    is_number,
    take_head,
)
from automl_core.io.formats.records import build_grid
from automl_core.io.grid import Grid

# Where several fit, the earlier wins: commas and spaces also occur inside values.
_SEPARATORS = "\t;|, "
_NAMED_SEPARATORS = {"tab": "\t", "\\t": "\t", "space": " "}
_SEP_LINE = re.compile(r'"?sep=(.)"?[,;\t]*\n', re.IGNORECASE)
_LINE = re.compile(r".+\n?|\n")
_NO_QUOTES = remedy("If quotation marks are ordinary characters in this file", quotes=False)
_SAMPLE = 4_000_000  # characters that decide the separator


def read_delimited(text: str, options: ReadOptions, expected: Collection[str]) -> Grid:
    separator = options.separator and _NAMED_SEPARATORS.get(options.separator, options.separator)
    if declared := _SEP_LINE.match(text):
        separator, text = separator or declared[1], text[declared.end() - 1 :]
    if separator and (len(separator) > 1 or separator in '"\r\n'):
        raise AutoMLError(
            f"It takes one character, 'tab' or 'space', not {separator!r}.", option="separator"
        )
    if not separator:
        sample = text.lstrip("\n")[:_SAMPLE]
        separator = max(_SEPARATORS, key=lambda mark: _fit(sample, mark, options, expected))
    if separator != " ":  # runs of spaces only align the columns
        limits.check_shape(cells=text.count(separator))
    joined: list[int] = []
    records = _records(text, separator, options.quotes, joined)
    grid = build_grid(records, options, expected, "line", separator)
    if not joined:
        return grid
    message = (
        f"Quotation marks join line {joined[0]} to the next, though each looks like a whole row. "
        f"Such cells: {len(joined):,}."
    )
    return replace(
        grid, problems=(*grid.problems, Problem.note("joined_lines", message, _NO_QUOTES))
    )


def _fit(
    sample: str, separator: str, options: ReadOptions, expected: Collection[str]
) -> tuple[bool, ...]:
    """How well a separator explains the first lines. Greater is better."""

    def readable() -> Iterator[Record]:
        with suppress(AutoMLError):  # the reading proper reports it
            yield from filled(_records(sample, separator, options.quotes, [], strict=False))

    head = take_head(readable())
    if not head:
        return ()
    start, named = find_header(head, options, expected)
    width, *others = (len(cells) for _, cells in head[start:])
    regular = width > 1 and sum(abs(other - width) <= 1 < other for other in others) >= (
        0.8 * len(others)
    )
    exact = regular and others.count(width) >= 0.8 * len(others)
    return named, regular and separator != " ", exact, width > 1 and separator != " "


def _records(
    text: str, separator: str, quotes: bool, joined: list[int], strict: bool = True
) -> Iterator[Record]:
    """Adds to `joined` the first line of each record that may be several rows."""
    csv.field_size_limit(limits.CELL_LENGTH)
    padding = re.compile(rf'" +(?={re.escape(separator)}|$)')
    pending: list[str] = []  # the lines of the record being read

    def lines() -> Iterator[str]:
        for match in _LINE.finditer(text):
            line = match[0]
            if len(line) > limits.COLUMNS and strict:
                limits.check_shape(columns=line.count(separator))
            if separator == " ":
                line = line.replace("\t", " ").strip() + "\n"
            elif quotes and '" ' in line:
                line = padding.sub('"', line)
            pending.append(line)
            yield line

    reader = csv.reader(
        lines(),
        delimiter=separator,
        quoting=csv.QUOTE_MINIMAL if quotes else csv.QUOTE_NONE,
        skipinitialspace=True,
        strict=strict,
    )
    number = 1
    try:
        for cells in reader:
            if strict and len(pending) > 1 and _are_rows(pending, separator, len(cells)):
                if separator == "\t":  # many such files know no quoting, and no cell holds a tab
                    raise _stray_quote(number)
                numbers = list(map(is_number, cells))
                if all(list(map(is_number, line.split(separator))) == numbers for line in pending):
                    joined.append(number)
            yield number, cells
            number += len(pending)
            pending.clear()
    except csv.Error as error:
        if "field limit" not in str(error):
            raise _stray_quote(number) from None
        raise AutoMLError(
            f"Line {number} has a cell longer than the limit of {limits.CELL_LENGTH:,} characters. "
            f"Shorten it.",
            remedy("If a stray quotation mark opens it", quotes=False),
            line=number,
        ) from None


def _are_rows(lines: list[str], separator: str, width: int) -> bool:
    """Whether the lines that quotation marks join into one record are each a whole row."""
    could_be_prose = separator == " " or (width <= 2 and separator != "\t")
    return not could_be_prose and all(line.count(separator) == width - 1 > 0 for line in lines)


def _stray_quote(line: int) -> AutoMLError:
    return AutoMLError(
        f"Line {line} has a quotation mark that does not enclose one whole cell, so rows could be "
        f"lost. Close the quote, and double any inside it.",
        _NO_QUOTES,
        remedy("If the line is above the table", header_line=None),
        code="stray_quote",
        line=line,
    )
