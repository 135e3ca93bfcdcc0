"""A formula as one SELECT that both SQLite and PostgreSQL run.

Cells pass through text, so a column may have any type. SQLite would read a word as the number 0,
so a cell that is not a number or a date is caught, and gives its row NULL.
"""

from collections.abc import Iterator, Mapping, Sequence

from automl_core.core.equation import Term
from automl_core.core.problems import AutoMLError, remedy
from automl_core.export.languages.expressions import Dialect
from automl_core.export.languages.inputs import Input, Source
from automl_core.export.languages.scripts import comment

MOST_COLUMNS = 500  # each takes three of the 1,664 that a query may have in PostgreSQL
_GROUP = 50  # terms in one pair of brackets; SQLite limits an expression's depth to 1,000

_HEADER = """\
Reads the table new_rows, in SQLite 3.35 or PostgreSQL 12 or later. To see which row is which,
add any column of new_rows to the last SELECT. Dates are in UTC, as 2024-01-31 or
2024-01-31 13:45:00. A row with a number or a date that cannot be read gets NULL."""


def write_sql(source: Source) -> bytes:
    if len(source.inputs) > MOST_COLUMNS:
        raise AutoMLError(
            f"This model uses {len(source.inputs):,} columns, and its SQL can read {MOST_COLUMNS}. "
            f"Export it as Python or R.",
            remedy("To search again for a smaller one", max_features=MOST_COLUMNS),
        )
    link, prefix = source.formula.link, "_"
    while any(name.startswith(prefix) for name in source.recipe.kinds):
        prefix += "_"
    dialect = Dialect(_text, lambda name: prefix + name, {"exp": _exp, "max": _max, "first": _case})
    inputs = {f"{prefix}x{at}": own for at, own in enumerate(source.inputs, 1)}
    stages: dict[str, Mapping[str, str]] = {
        "cells": {f"{x}_text": _cell(own) for x, own in inputs.items()},
        "inputs": {x: _value(f"{x}_text", own, source) for x, own in inputs.items()},
        "scores": {
            prefix + name: _sum([_double(repr(intercept)), *_terms(inputs, at)])
            for at, (name, intercept) in enumerate(
                zip(link.scores, source.formula.intercepts, strict=True)
            )
        },
        **{f"with_{name}": {prefix + name: dialect.write(s)} for name, s in link.steps.items()},
    }
    previous, tables = "new_rows", []
    for name, columns in stages.items():
        if columns:  # without MATERIALIZED, each use of a column would repeat its expression
            listed = "".join(f",\n    {value} AS {column}" for column, value in columns.items())
            tables.append(f"{name} AS MATERIALIZED (\n  SELECT *{listed}\n  FROM {previous}\n)")
            previous = name
    answers = (f"  {dialect.write(own)} AS {_name(name)}" for name, own in link.columns.items())
    lines = [comment("--", source.title, link.summary, _HEADER), f"WITH {', '.join(tables)}"]
    return "\n".join([*lines, "SELECT", ",\n".join(answers), f"FROM {previous};\n"]).encode()


def _cell(own: Input) -> str:
    """Without the table's name, SQLite would take a column that it lacks for a string."""
    cell = f"COALESCE(CAST(new_rows.{_name(own.name)} AS TEXT), '')"
    if own.kind == "date":
        return f"TRIM({_replaced(cell, [('+00:00', ''), ('+00', ''), ('Z', '')])})"
    if any(" " in level for level in own.spellings):
        cell = _replaced(cell, [("  ", " ")] * 3)
    return f"TRIM({cell})"


def _value(cell: str, own: Input, source: Source) -> str:
    """A number, or a level as it was spelt in training."""
    if own.kind == "level":
        fold = "LOWER({})".format if own.ignore_case else str
        pairs = [
            (f"{fold(cell)} IN ({', '.join(fold(_text(form)) for form in forms)})", _text(level))
            for level, forms in own.spellings.items()
        ]
        return _lines(pairs)
    [term] = own.terms
    missing = repr(term.missing)
    pairs = [(f"{cell} IN ({', '.join(map(_text, source.missing))})", missing)]
    if own.kind == "date":
        return _lines([*pairs, *_dates(cell, own.date_order)])
    if own.grouped:
        bare = f"TRIM({_replaced(cell, [pair for pair in own.replacements if not pair[1]])})"
        test = f"{cell} LIKE '%,%' OR {bare} LIKE '%.___'"
        cell = f"CASE WHEN {test} THEN REPLACE({cell}, '.', '') ELSE {cell} END"
    cell = f"TRIM({_replaced(cell, own.replacements)})" if own.replacements else cell
    number = _double(cell)
    stray = f"LTRIM({cell}, '+-.0123456789eE') <> '' OR LTRIM({cell}, '+-.eE') = ''"
    pairs.append((f"{stray} OR {cell} LIKE '%.%.%'", "NULL"))
    pairs += [(f"{number} = {code!r}", missing) for code in source.missing_numbers]
    return _lines(pairs, number)


def _dates(cell: str, order: str) -> Iterator[tuple[str, str]]:
    """For each way of writing a date, its test and its days since 1970.

    The two databases share no date function. Counted from March, a year ends with its leap day.
    """

    def part(start: int, length: int = 2) -> str:
        return f"CAST(SUBSTR({cell}, {start}, {length}) AS INTEGER)"

    def digits(start: int, length: int) -> str:
        return f"LTRIM(SUBSTR({cell}, {start}, {length}), '0123456789') = ''"

    seconds = _double(f"'0' || SUBSTR({cell}, 18)")
    hours, minutes = (f"CAST('0' || SUBSTR({cell}, {start}, 2) AS INTEGER)" for start in (12, 15))
    time = f"({hours} * 3600 + {minutes} * 60 + {seconds}) / 86400"
    plain_time = (
        f"(LENGTH({cell}) = 10 OR {cell} LIKE '_____________:__%' "
        f"AND LTRIM(SUBSTR({cell}, 12), ':.0123456789') = '')"
    )
    starts = {"": [], "dmy": [(7, 4, 1)], "mdy": [(7, 1, 4)]}[order]
    for y, m, d in [(1, 6, 9), *starts]:
        test = f"LENGTH({cell}) >= 10 AND {digits(y, 4)} AND {digits(m, 2)} AND {digits(d, 2)}"
        test += f" AND SUBSTR({cell}, {m}, 2) BETWEEN '01' AND '12' AND {plain_time}"
        year, month = f"({part(y, 4)} - (14 - {part(m)}) / 12)", f"({part(m)} + 9) % 12"
        days = f"365 * {year} + {year} / 4 - {year} / 100 + {year} / 400"
        yield test, f"{days} + (153 * ({month}) + 2) / 5 + {part(d)} - 719469 + {time}"


def _terms(inputs: Mapping[str, Input], score: int) -> Iterator[str]:
    def coefficient(term: Term) -> str:
        return repr(term.coefficients[score])

    for x, own in inputs.items():
        *levels, last = own.terms
        if own.kind == "level":
            pairs = [(f"{x} = {_text(term.level or '')}", coefficient(term)) for term in levels]
            yield _lines(pairs, coefficient(last))
        elif (least := last.least) is not None:
            yield f"{coefficient(last)} * CASE WHEN {x} < {least!r} THEN {least!r} ELSE {x} END"
        else:
            yield f"{coefficient(last)} * {x}"


def _sum(terms: Sequence[str]) -> str:
    if len(terms) <= _GROUP:
        return "\n    + ".join(terms)
    return _sum([f"({_sum(terms[at : at + _GROUP])})" for at in range(0, len(terms), _GROUP)])


def _lines(pairs: Sequence[tuple[str, str]], otherwise: str = "") -> str:
    lines = [f"WHEN {test} THEN {value}" for test, value in pairs]
    return "\n      ".join(["CASE", *lines, f"ELSE {otherwise} END" if otherwise else "END"])


def _case(arguments: Sequence[str]) -> str:
    return _lines(list(zip(arguments[::2], arguments[1::2], strict=True)))


def _exp(arguments: Sequence[str]) -> str:
    """PostgreSQL raises an error where the result would be 0 or infinite."""
    [x] = arguments
    return f"EXP(CASE WHEN {x} < -300 THEN -300 WHEN {x} > 300 THEN 300 ELSE {x} END)"


def _max(arguments: Sequence[str]) -> str:
    """SQLite has no GREATEST, and PostgreSQL no MAX of several values."""
    pairs = [
        (" AND ".join(f"{x} >= {later}" for later in arguments[at + 1 :]), x)
        for at, x in enumerate(arguments[:-1])
    ]
    return _lines([*pairs, (f"{arguments[-1]} > {arguments[-2]}", arguments[-1])])


def _replaced(cell: str, replacements: Sequence[tuple[str, str]]) -> str:
    for old, new in replacements:
        cell = f"REPLACE({cell}, {_text(old)}, {_text(new)})"
    return cell


def _double(value: str) -> str:
    return f"CAST({value} AS DOUBLE PRECISION)"


def _text(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def _name(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'
