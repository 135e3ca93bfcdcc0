"""CSV, TSV and their relatives."""

import csv
import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import pairwise

from automl_core.core.options import ReadOptions
from automl_core.core.problems import AutoMLError, Problems, remedy
from automl_core.io import limits
from automl_core.io.formats.records import NumberedCells, build_grid, filled, find_header, take_head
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
_SAMPLE_ROWS, _SAMPLE_COLUMNS = 200, 20  # enough to show what a row looks like
_MANY_LINES = 10  # in one cell


def read_delimited(text: str, options: ReadOptions, expected: Collection[str]) -> Grid:
    separator = _NAMED_SEPARATORS.get(options.separator or "", options.separator)
    if declared := _SEP_LINE.match(text):
        separator, text = separator or declared[1], text[declared.end() - 1 :]
    if separator and (len(separator) > 1 or separator in '"\r\n'):
        message = f"It takes one character, 'tab' or 'space', not {separator!r}."
        raise AutoMLError(message, option="separator")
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
    build = partial(build_grid, options=options, expected=expected, unit="line", separator=" ")
    problems = Problems()
    if grid := problems.attempt(None, build, _records(text, " ", options.quotes)):
        problems.found += grid.problems
    ragged = any(problem.code == "ragged_row" for problem in problems.stops)
    if grid and not ragged:
        return grid
    for records in _aligned(text, options, expected) if ragged else ():
        other = Problems().attempt(None, build, records)
        if other and len(other.names) > 1 and not Problems(other.problems).stops:
            named = any(other.find(name) is not None for name in expected)
            if named or not (expected and other.headed):
                return other
    raise AutoMLError(problems.stops)


def _aligned(
    text: str, options: ReadOptions, expected: Collection[str]
) -> Iterator[Iterable[NumberedCells]]:
    """Ways to split aligned columns: at any kind of space, at wide gaps, and under the names."""
    text = unicodedata.normalize("NFC", text).replace("\u00a0", " ")
    yield _records(text, " ", options.quotes)
    yield enumerate((re.split(r"\s\s+|\t", line.strip()) for line in text.split("\n")), 1)
    yield _split_under_names(text, options, expected)


def _split_under_names(
    text: str, options: ReadOptions, expected: Collection[str]
) -> Iterator[NumberedCells]:
    """Records of fixed width: between two names, the cut is the widest gap that all lines have."""
    head = take_head(filled(_records(text, " ", options.quotes)))
    first = head[find_header(head, options, expected)[0]][0]
    lines = text.expandtabs().split("\n")[first - 1 :]
    used = {at for line in lines for at, character in enumerate(line) if character != " "}
    outline = "".join("x" if at in used else " " for at in range(max(used) + 1))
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

    def readable() -> Iterator[NumberedCells]:
        with suppress(AutoMLError):  # the reading proper reports it
            yield from filled(_records(sample, separator, options.quotes, strict=False))

    head = take_head(readable())
    if not head:
        return ()
    start, named = find_header(head, options, expected)
    width, *others = (len(cells) for _, cells in head[start:])
    near = sum(abs(other - width) <= 1 < other for other in others)
    regular = width > 1 and near >= 0.8 * len(others)
    exact = regular and others.count(width) >= 0.8 * len(others)
    aligned = "  " in sample.split("\n", head[start][0])[head[start][0] - 1].strip()
    return named, regular and separator != " ", exact, width > 1 and (separator != " " or aligned)


def _records(
    text: str, separator: str, quotes: bool, strict: bool = True
) -> Iterator[NumberedCells]:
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
    number, joined, sample = 1, [], list[list[str]]()
    widths = Counter[int]()
    try:
        for cells in reader:
            if strict and len(pending) > 1:
                joined.append((number, [*pending], {j for j, c in enumerate(cells) if "\n" in c}))
            elif strict and len(sample) < _SAMPLE_ROWS:
                sample.append(cells[:_SAMPLE_COLUMNS])
                widths[len(cells)] += bool(cells)
            yield number, cells
            number += len(pending)
            pending.clear()
    except csv.Error as error:
        cause = (
            f"a cell longer than the limit of {limits.CELL_LENGTH:,} characters. Shorten it"
            if "field limit" in str(error)
            else "a quotation mark that does not enclose one whole cell, so rows could be lost. "
            "Close the quote, and double any inside it"
        )
        above = remedy("If the line is above the table", header_line=None)
        message = f"Line {number} has {cause}."
        raise AutoMLError(message, _NO_QUOTES, above, code="stray_quote", line=number) from None
    _check_joined(joined, sample, max(widths, key=widths.__getitem__, default=0), separator)


def _check_joined(
    joined: Sequence[tuple[int, list[str], set[int]]],
    sample: Sequence[list[str]],
    width: int,
    separator: str,
) -> None:
    """Stops if quotation marks join lines that are rows, like those of the `sample`.

    `joined` holds each record of several lines: where it starts, its lines, and the columns whose
    cells span them.
    """
    shapes = {(j, _shape(cell)) for cells in sample for j, cell in enumerate(cells) if joined}
    for number, lines, spanning in joined:
        rows = [line.split(separator.strip(" ") or None) for line in lines if line.strip()]
        whole = [cells for cells in rows if len(cells) == width]
        many = len(rows) >= _MANY_LINES and separator != " "
        if width == 1:  # any line is a row, so only a long cell among short ones stands out
            whole = whole if many and 5 * len(joined) < len(sample) else []
        elif separator != "\t":  # prose holds no tabs
            whole = [cells for cells in whole if _is_row(cells, spanning, shapes, many)]
        if len(whole) >= max(2, 0.6 * len(rows)):
            raise AutoMLError(
                f"Quotation marks make one cell of lines {number} to {number + len(lines) - 1}, "
                "though each of these looks like a whole row. Remove the marks.",
                _NO_QUOTES,
                code="stray_quote",
                line=number,
            )


def _is_row(
    cells: list[str], spanning: Collection[int], shapes: Collection[tuple[int, str]], many: bool
) -> bool:
    """Whether a line inside quotation marks is a row, and not prose with as many commas.

    Outside the columns whose cells are `spanning` lines, a row's cells look like the table's:
    `shapes` holds their columns and shapes. Among `many` lines it is enough that no space follows
    a separator.
    """
    shown = enumerate(map(_shape, cells[:_SAMPLE_COLUMNS]))
    fitting = [(j, shape) in shapes for j, shape in shown if shape and j not in spanning]
    spaced = any(cell[:1].isspace() for cell in cells)
    return 2 * sum(fitting) >= len(fitting) > 0 or (many and not spaced)


def _shape(cell: str) -> str:
    """The cell with each number in it replaced by 0."""
    return _NUMBER.sub("0", cell.strip('" \n'))
