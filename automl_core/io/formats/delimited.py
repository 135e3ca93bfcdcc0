"""CSV, TSV and their relatives."""

from __future__ import annotations

import csv
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import pairwise

from automl_core.core.options import ReadOptions
from automl_core.core.problems import AutoMLError, Problem, remedy
from automl_core.io import limits
from automl_core.io.formats.header import Record, filled, find_header, take_head
from automl_core.io.formats.records import build_grid
from automl_core.io.grid import Grid

GEO_START = r'(?:\s*+"?!(?!series_matrix_table_begin).*+)*+\s*+"?!series_matrix_table_begin.*+'

# Where several fit, the earlier wins: commas and spaces also occur inside values.
_SEPARATORS = "\t;|, "
_NAMED_SEPARATORS = {"tab": "\t", "\\t": "\t", "space": " "}
_SEP_LINE = re.compile(r'"?sep=(.)"?[,;\t]*\n', re.IGNORECASE)
_LINE = re.compile(r".+\n?|\n")
_NUMBER = re.compile(r"[-+]?\d[\d.,]*")
_NO_QUOTES = remedy("If quotation marks are ordinary characters in this file", quotes=False)
_SAMPLE = 4_000_000  # characters that decide the separator
_SAMPLE_ROWS = 200  # records that show what a row looks like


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
    if separator == " ":
        return _read_spaced(text, options, expected)
    limits.check_shape(cells=text.count(separator))
    records = _records(text, separator, options.quotes)
    return build_grid(records, options, expected, "line", separator)


def read_geo(text: str, options: ReadOptions, expected: Collection[str]) -> Grid:
    """A series matrix of the Gene Expression Omnibus: notes, then a row for each probe."""
    notes = re.match(GEO_START, text)
    assert notes
    table = "\n" * notes[0].count("\n") + text[notes.end() :]
    return read_delimited(table, replace(options, transpose=True), expected)


def _read_spaced(text: str, options: ReadOptions, expected: Collection[str]) -> Grid:
    """Columns split at every space or, if that leaves ragged rows, where they are aligned."""
    if len(text) > 2 * limits.CELLS:
        chunks = (text[at : at + _SAMPLE] for at in range(0, len(text), _SAMPLE))
        limits.check_shape(cells=sum(len(chunk.split()) for chunk in chunks))
    refusals: list[tuple[Problem, ...]] = []
    for records in (
        _records(text, " ", options.quotes),
        _split_at_gaps(text),
        _split_under_names(text, options, expected),
    ):
        try:
            grid = build_grid(records, options, expected, "line", " ")
        except AutoMLError as error:
            if error.problems[0].code != "ragged_row" and not refusals:
                raise
            refusals.append(error.problems)
            continue
        ragged = tuple(problem for problem in grid.problems if problem.code == "ragged_row")
        named = not expected or any(grid.find(name) is not None for name in expected)
        if not ragged and (not refusals or (len(grid.names) > 1 and (named or not grid.headed))):
            return grid
        refusals.append(ragged)
    raise AutoMLError(refusals[0])


def _split_at_gaps(text: str) -> Iterator[Record]:
    """Records whose cells are parted by two spaces or more."""
    for number, line in enumerate(text.split("\n"), 1):
        yield number, re.split(r"\s\s+|\t", line.strip())


def _split_under_names(
    text: str, options: ReadOptions, expected: Collection[str]
) -> Iterator[Record]:
    """Records of fixed width: between two names, the cut is the widest gap that all lines have."""
    head = take_head(filled(_records(text, " ", options.quotes)))
    first = head[find_header(head, options, expected)[0]][0]
    lines = text.expandtabs().split("\n")[first - 1 :]
    used = {at for line in lines for at, character in enumerate(line) if character != " "}
    outline = "".join(" x"[at in used] for at in range(max(used) + 1))
    names = [match.span() for match in re.finditer(r"\S+", lines[0])]
    flush_right = not any(line[end : end + 1].strip() for line in lines for _, end in names)
    cuts = [0]
    for (_, end), (start, _) in pairwise(names):
        gaps = list(re.compile(" +").finditer(outline, end, start))
        if not (gaps and options.header):
            return
        cuts.append(max(gaps if flush_right else gaps[::-1], key=lambda gap: len(gap[0])).end())
    for number, line in enumerate(lines, first):
        yield number, [line[a:b] for a, b in pairwise([*cuts, len(outline)]) if line[a:].strip()]


def _fit(
    sample: str, separator: str, options: ReadOptions, expected: Collection[str]
) -> tuple[bool, ...]:
    """How well a separator explains the first lines. Greater is better."""

    def readable() -> Iterator[Record]:
        with suppress(AutoMLError):  # the reading proper reports it
            yield from filled(_records(sample, separator, options.quotes, strict=False))

    head = take_head(readable())
    if not head:
        return ()
    start, named = find_header(head, options, expected)
    width, *others = (len(cells) for _, cells in head[start:])
    regular = width > 1 and sum(abs(other - width) <= 1 < other for other in others) >= (
        0.8 * len(others)
    )
    exact = regular and others.count(width) >= 0.8 * len(others)
    aligned = "  " in sample.split("\n", head[start][0])[head[start][0] - 1].strip()
    return named, regular and separator != " ", exact, width > 1 and (separator != " " or aligned)


def _records(text: str, separator: str, quotes: bool, strict: bool = True) -> Iterator[Record]:
    """The text's records. With `strict`, quotation marks that could lose rows are an error."""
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
    number, joined, shapes = 1, [], set[tuple[int, str]]()
    try:
        for count, cells in enumerate(reader):
            if strict and len(pending) > 1:
                joined.append((number, [*pending], ["\n" in cell for cell in cells]))
            if strict and count < _SAMPLE_ROWS:
                shapes.update(enumerate(map(_shape, cells[:20])))
            yield number, cells
            number += len(pending)
            pending.clear()
    except csv.Error as error:
        if "field limit" not in str(error):
            raise _stray_quote(number) from None
        raise AutoMLError(
            f"Line {number} has a cell longer than the limit of {limits.CELL_LENGTH:,} characters. "
            "Shorten it.",
            remedy("If a stray quotation mark opens it", quotes=False),
            line=number,
        ) from None
    for number, parts, spanning in joined:
        if _are_rows(parts, separator, spanning, shapes):
            raise AutoMLError(
                f"Quotation marks make one cell of lines {number} to {number + len(parts) - 1}, "
                "though each of these looks like a whole row. Remove the marks.",
                _NO_QUOTES,
                code="stray_quote",
                line=number,
            )


def _are_rows(
    lines: list[str], separator: str, spanning: list[bool], shapes: Collection[tuple[int, str]]
) -> bool:
    """Whether the lines that quotation marks join into one record are rows, and not prose.

    Rows have a cell for each column, and in the columns that are not `spanning` lines these look
    like the table's other cells. `shapes` holds the column and the shape of such cells.
    """

    def is_row(cells: list[str]) -> bool:
        others = [(j, _shape(cell)) for j, cell in enumerate(cells[:20]) if not spanning[j]]
        fitting = [cell in shapes for cell in others if cell[1]]
        if separator == "\t" or 2 * sum(fitting) >= len(fitting) > 0:
            return True
        spaced = separator == " " or any(cell[:1] == " " for cell in cells)  # as prose is
        return len(lines) >= 10 and not spaced

    split = [line.split(separator.strip(" ") or None) for line in lines if line.strip()]
    rows = sum(len(cells) == len(spanning) > 1 and is_row(cells) for cells in split)
    return rows >= max(2, 0.6 * len(split))


def _shape(cell: str) -> str:
    """The cell with each number in it replaced by 0."""
    return _NUMBER.sub("0", cell.strip())


def _stray_quote(line: int) -> AutoMLError:
    return AutoMLError(
        f"Line {line} has a quotation mark that does not enclose one whole cell, so rows could be "
        "lost. Close the quote, and double any inside it.",
        _NO_QUOTES,
        remedy("If the line is above the table", header_line=None),
        code="stray_quote",
        line=line,
    )
