"""An equation as one SELECT that both SQLite and PostgreSQL run."""

from collections.abc import Iterator, Mapping, Sequence

from automl_core.core.problems import AutoMLError, remedy
from automl_core.export.languages.expressions import Dialect
from automl_core.export.languages.source import TRUTHS, InputColumn, Source, as_printed

MOST_COLUMNS = 500  # each takes two of the 1,664 that a query may have in PostgreSQL
_GROUP = 50  # terms in one pair of brackets; SQLite limits an expression's depth to 1,000

_USE = (
    "Reads the table new_rows, in SQLite 3.35 or PostgreSQL 12 or later. To see which row is "
    "which, add a column of new_rows to the first SELECT and to the last. In PostgreSQL, a column "
    "of numbers must have a numeric type."
)


def write_sql(source: Source) -> bytes:
    """Each stage adds columns to the last. A row that breaks the rules gets NULL."""
    if len(source.inputs) > MOST_COLUMNS:
        raise AutoMLError(
            f"This model uses {len(source.inputs):,} columns, and its SQL can read {MOST_COLUMNS}. "
            f"Export it as Python or R.",
            remedy("To search again for a smaller one", max_features=MOST_COLUMNS),
        )
    equation, link = source.equation, source.equation.link
    dialect = Dialect(_text, {"exp": _exp, "max": _max, "min": _min, "first": _case})
    names = {name: f"_{name}" for name in (*link.scores, *link.steps)}
    inputs = {f"_x{at}": column for at, column in enumerate(source.inputs, 1)}
    cells: dict[str, str] = {}
    for x, column in inputs.items():
        cells |= {f"{x}_given": _given(column), x: _value(column)}
    any_given = f"CASE WHEN {_sum([f'{x}_given' for x in inputs] or ['1'])} > 0 THEN 1 END"
    stages = {
        "inputs": cells or {"_one": "1"},
        "checked": {"_usable": any_given},
        "scores": {
            names[name]: _sum([f"{_double(repr(start))} * _usable", *_terms(inputs, at, dialect)])
            for at, (name, start) in enumerate(zip(link.scores, equation.intercepts, strict=True))
        },
    }
    for name, step in link.steps.items():
        stages[f"with_{name}"] = {names[name]: dialect.write(step, **names)}
    previous, tables = "new_rows", list[str]()
    for name, columns in stages.items():
        added = [f"{value} AS {to}" for to, value in columns.items()]
        select = ",\n    ".join(["*", *added] if tables else added)
        # Without MATERIALIZED, each use of a column would repeat its expression.
        tables.append(f"{name} AS MATERIALIZED (\n  SELECT {select}\n  FROM {previous}\n)")
        previous = name
    answers = (f"  {dialect.write(x, **names)} AS {_name(to)}" for to, x in link.columns.items())
    lines = [source.comment("--", _USE), f"WITH {', '.join(tables)}", "SELECT"]
    return "\n".join([*lines, ",\n".join(answers), f"FROM {previous};\n"]).encode()


def _cell(column: InputColumn) -> str:
    """Without the table's name, SQLite would take a column that it lacks for a string."""
    return f"new_rows.{_name(column.name)}"


def _given(column: InputColumn) -> str:
    """0 where the cell is missing, and otherwise 1."""
    absent = ", ".join(map(_text, dict.fromkeys(["", *as_printed(column.codes)])))
    return f"CASE WHEN COALESCE(CAST({_cell(column)} AS TEXT), '') IN ({absent}) THEN 0 ELSE 1 END"


def _value(column: InputColumn) -> str:
    """The cell's number, its days since 1970 or its level's place; NULL if it has none."""
    cell, text = _cell(column), f"CAST({_cell(column)} AS TEXT)"
    if column.kind == "date":
        return _days(f"REPLACE(REPLACE({text}, '+00:00', ''), '+00', '')")
    if column.kind == "level" or column.terms[0].binary:  # which may be typed as a truth value
        listed = (", ".join(map(_text, forms)) for forms in column.spellings.values() or TRUTHS)
        return _lines([(f"{text} IN ({forms})", str(at)) for at, forms in enumerate(listed)])
    # SQLite casts '40-45' to 40, but does not find the two equal. PostgreSQL's NaN is above all.
    number, (low, high) = _double(cell), column.bounds
    return _lines([(f"{cell} = {number} AND {number} > {low!r} AND {number} < {high!r}", number)])


def _days(text: str) -> str:
    """Days since 1970, by arithmetic: the two databases share no date function."""

    def part(start: int, length: int = 2) -> str:
        return f"CAST('0' || SUBSTR({text}, {start}, {length}) AS INTEGER)"

    shape = text
    for digit in "123456789":
        shape = f"REPLACE({shape}, '{digit}', '0')"
    shapes = ", ".join(f"'0000-00-00{t}'" for t in ("", " 00:00", " 00:00:00", "T00:00:00"))
    y, m, d = part(1, 4), part(6), part(9)
    leap = f"CASE WHEN {y} % 4 = 0 AND ({y} % 100 > 0 OR {y} % 400 = 0) THEN 1 ELSE 0 END"
    last = f"CASE WHEN {m} = 2 THEN 28 + {leap} WHEN {m} IN (4, 6, 9, 11) THEN 30 ELSE 31 END"
    valid = f"{m} BETWEEN 1 AND 12 AND {d} BETWEEN 1 AND {last}"
    valid += f" AND {part(12)} < 24 AND {part(15)} < 60 AND {part(18)} < 60"
    year = f"({y} - (14 - {m}) / 12)"  # counted from March, a year ends with its leap day
    days = f"365 * {year} + {year} / 4 - {year} / 100 + {year} / 400"
    days += f" + (153 * (({m} + 9) % 12) + 2) / 5 + {d} - 719469"
    seconds = _double(f"{part(12)} * 3600 + {part(15)} * 60 + {part(18)}")
    checked = _lines([(valid, f"{days} + {seconds} / 86400")])
    return _lines([(f"{shape} IN ({shapes})", checked)])


def _terms(inputs: Mapping[str, InputColumn], score: int, dialect: Dialect) -> Iterator[str]:
    for x, column in inputs.items():
        absent = f"{x}_given = 0"
        if column.kind == "level":
            *levels, other = (repr(term.coefficients[score]) for term in column.terms)
            yield _lines([(absent, other), *((f"{x} = {k}", c) for k, c in enumerate(levels))])
            continue
        for term in column.terms:
            value = dialect.write(term.expression, x=x)
            value = f"CASE WHEN {absent} THEN {term.missing!r} ELSE {_double(value)} END"
            yield f"{term.coefficients[score]!r} * {value}"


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


def _min(arguments: Sequence[str]) -> str:
    x, y = arguments
    return _lines([(f"{x} > {y}", y)], x)


def _double(value: str) -> str:
    return f"CAST({value} AS DOUBLE PRECISION)"


def _text(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def _name(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'
