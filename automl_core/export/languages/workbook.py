"""An equation as a workbook with live formulas.

`Predict` has a row to fill in: the inputs, the answers, and then the working, which has a column
for each input and for each line of `Equation`. A score is the product of those lines' values and
their coefficients. The user's text stands only in
cells of text, to which the formulas refer.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from io import BytesIO
from itertools import chain, count
from typing import Any

from xlsxwriter import Workbook
from xlsxwriter.utility import xl_col_to_name, xl_range_abs, xl_rowcol_to_cell

from automl_core.core.equation import Equation, Term
from automl_core.core.problems import AutoMLError
from automl_core.core.recipe import date_of
from automl_core.export.languages.expressions import Dialect, call
from automl_core.export.languages.source import Input, Source
from automl_core.io.spreadsheet import write_text
from automl_core.model.equation_table import line_name, notes

MOST_TERMS = 5000  # with its input, each takes up to three of a sheet's 16,384 columns
MOST_SCORES = 100  # IFS takes 127 tests
EPOCH = "DATE(1970,1,1)"
_EMPTY = '""'

_USE = (
    "Fill in the yellow cells of the sheet Predict, and read the blue ones. For more rows, copy "
    "the whole row down. #N/A stands for no prediction."
)


def write_workbook(source: Source) -> bytes:
    """The workbook, in which a row that breaks the rules gets #N/A."""
    if len(source.equation.terms) > MOST_TERMS or len(source.equation.intercepts) > MOST_SCORES:
        raise AutoMLError(
            f"A workbook holds an equation of up to {MOST_TERMS:,} terms and {MOST_SCORES} "
            "classes, and this one is larger. Export it as python or r."
        )
    file = BytesIO()
    with Workbook(file, {"in_memory": True}) as book:
        _Writer(book, source).write()
    return file.getvalue()


class _Writer:
    def __init__(self, book: Any, source: Source) -> None:
        self.source, self.style = source, book.add_format
        self.predict, self.equation, self.about, self.texts = (
            book.add_worksheet(name) for name in ("Predict", "Equation", "Notes", "Texts")
        )
        for sheet in book.worksheets():
            sheet.add_write_handler(str, write_text)
        self.heading = book.add_format({"bold": True, "text_wrap": True, "bottom": 1})
        self.faint = book.add_format({"font_color": "#777777", "text_wrap": True})
        self.lines = [term for column in source.inputs for term in column.terms]
        self._stored: dict[tuple[str | int, ...], str] = {}

    def write(self) -> None:
        source = self.source
        self._equation()
        self._inputs()
        self._answers()
        self.about.set_column(0, 0, 110, self.style({"text_wrap": True}))
        self.about.write_column(0, 0, [*source.about, _USE, *source.rules, *notes(source.equation)])
        self.texts.write(0, 0, "The labels and spellings that the formulas refer to", self.heading)
        self.texts.set_column(0, 0, 50)

    def _equation(self) -> None:
        sheet, equation = self.equation, self.source.equation
        scores, level = list(equation.link.scores.values()), equation.level
        ends = (f"{end} end of the CI, {name}" for end in ("low", "high") for name in scores)
        header = ["feature", "level or unit", "if missing", *scores, *(ends if level else ())]
        sheet.write_row(0, 0, header, self.heading)
        sheet.write_row(1, 0, ["(intercept)", None, None, *equation.intercepts, *_ends(equation)])
        for row, term in enumerate(self.lines, 2):
            cells = [term.feature, line_name(term, self.source.recipe), term.missing]
            sheet.write_row(row, 0, [*cells, *term.coefficients, *_ends(term)])
        sheet.set_column(0, len(header) - 1, 26)
        sheet.freeze_panes(1, 0)

    def _inputs(self) -> None:
        sheet, line = self.predict, 2
        formats = {"number": "General", "date": "yyyy-mm-dd", "level": "@"}
        for at, column in enumerate(self.source.inputs):
            style = {"bg_color": "#FFF6CC", "border": 4, "num_format": formats[column.kind]}
            sheet.write(0, at, column.name, self.heading)
            sheet.write_blank(1, at, None, self.style(style))
            sheet.data_validation(1, at, 1, at, self._validation(column, line))
            line += len(column.terms)
        sheet.freeze_panes(1, 0)

    def _validation(self, column: Input, line: int) -> dict[str, object]:
        """A list of the levels, or a hint at the unit and at the range of training."""
        if column.kind == "level":
            levels = xl_range_abs(line, 1, line + len(column.terms) - 2, 1)
            message = "Unless that is a level's code, the row will get no prediction."
            listed = {"validate": "list", "source": f"=Equation!{levels}"}
            return listed | {"error_type": "warning", "error_message": message}
        ends = [
            f"{date_of(end):%Y-%m-%d}" if column.kind == "date" else f"{end:g}"
            for end in self.source.recipe.ranges.get(column.name, ())
        ]
        hint = f" Training had {' to '.join(ends)}." if ends else ""
        return {"validate": "any", "input_message": f"Give {column.wanted}.{hint}"[:255]}

    def _answers(self) -> None:
        link, inputs = self.source.equation.link, self.source.inputs
        start = len(inputs) + len(link.columns) + 1
        cells = {name: _cell(at) for at, name in enumerate([*link.scores, *link.steps], start)}
        read = start + len(cells)  # where the inputs' values start
        first = read + len(inputs)  # and the lines'
        values = f"{_cell(first)}:{_cell(first + len(self.lines))}"
        functions = {
            "exp": _exp,
            "max": call("MAX"),
            "min": call("MIN"),
            "first": call("_xlfn.IFS"),
        }
        dialect = Dialect(self._store, cells.__getitem__, functions)

        def score(at: int) -> str:
            coefficients = xl_range_abs(1, 3 + at, 1 + len(self.lines), 3 + at)
            return f"SUMPRODUCT(MMULT({values},Equation!{coefficients}))"

        any_given = f"IF(COUNT({_cell(read)}:{_cell(first - 1)})>0,1,NA())" if inputs else "1"
        working = chain(
            ((": ".join(pair), score(at)) for at, pair in enumerate(link.scores.items())),
            ((name, dialect.write(step)) for name, step in link.steps.items()),
            ((f"{c.name}: read", self._read(c, _cell(at))) for at, c in enumerate(inputs)),
            [("(intercept)", any_given)],
            self._values(read, dialect),
        )
        answers = ((name, dialect.write(value)) for name, value in link.columns.items())
        blue = self.style({"bg_color": "#DDEBF7", "border": 4, "bold": True})
        for offset, columns, heading, style in (
            (len(inputs), answers, self.heading, blue),
            (start, working, self.faint, self.faint),
        ):
            for column, (name, formula) in enumerate(columns, offset):
                self.predict.write(0, column, name, heading)
                # With no stored result, every program calculates it on opening.
                self.predict.write_formula(1, column, f"={formula}", style, "")
        self.predict.set_column(0, first + len(self.lines), 16)

    def _read(self, column: Input, cell: str) -> str:
        """The cell's number, its days since 1970 or its level's place from 1; "" if missing."""
        if column.kind == "level":
            forms = {f: at for at, each in enumerate(column.spellings.values(), 1) for f in each}
            places = self._store(*forms.values())
            place = f'SUMPRODUCT(EXACT({cell}&"",{self._store(*forms)})*{places})'
            return f'IF({cell}="","",IF({place}>0,{place},NA()))'
        low, high = column.bounds
        typed = f"AND(ISNUMBER({cell}),{cell}>{low!r},{cell}<{high!r})"
        if column.unit == "%":  # a spreadsheet keeps a typed 40% as 0.4
            typed = f'AND({typed},LEFT(CELL("format",{cell}))<>"P")'
        absent = ",".join([f'{cell}=""', *(f"{cell}={code!r}" for code in column.codes)])
        value = f"{cell}-{EPOCH}" if column.kind == "date" else cell
        return f'IF(OR({absent}),"",IF({typed},{value},NA()))'

    def _values(self, read: int, dialect: Dialect) -> Iterator[tuple[str, str]]:
        """The heading and formula of what each line's coefficients are multiplied by."""
        line = count(2)
        for at, column in enumerate(self.source.inputs, read):
            x = _cell(at)
            for place, (term, row) in enumerate(zip(column.terms, line, strict=False), 1):
                if column.kind == "level":
                    value = f"IF({x}={place if term.kind == 'level' else _EMPTY},1,0)"
                else:
                    given = replace(dialect, name={"x": x}.__getitem__).write(term.expression)
                    missing = f"Equation!{xl_rowcol_to_cell(row, 2, True, True)}"
                    value = f'IF({x}="",{missing},{given})'
                yield f"{column.name}: {term.case or 'value'}", value

    def _store(self, *texts: str | int) -> str:
        """A reference to cells that hold these texts."""
        if texts not in self._stored:
            row = len(self._stored) + 1
            self.texts.write_row(row, 0, texts)
            self._stored[texts] = f"Texts!{xl_range_abs(row, 0, row, len(texts) - 1)}"
        return self._stored[texts]


def _ends(line: Equation | Term) -> tuple[float, ...]:
    return (*(line.low or ()), *(line.high or ()))


def _cell(column: int) -> str:
    return f"{xl_col_to_name(column)}2"


def _exp(arguments: Sequence[str]) -> str:
    return f"EXP(MAX(-700,MIN({arguments[0]},700)))"
