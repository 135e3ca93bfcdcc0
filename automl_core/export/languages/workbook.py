"""A formula as a workbook with live formulas.

`Predict` has a row to fill in: the inputs, the answers, and then the working, which has a column
for each line of `Equation`. A score is the product of the two. The user's text stands only in
cells of text, to which the formulas refer.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from io import BytesIO
from itertools import chain
from typing import Any

from xlsxwriter import Workbook
from xlsxwriter.utility import xl_col_to_name, xl_range_abs, xl_rowcol_to_cell

from automl_core.core.equation import Term
from automl_core.core.problems import AutoMLError
from automl_core.export.languages.expressions import Dialect, call
from automl_core.export.languages.inputs import Input, Source
from automl_core.io.spreadsheet import write_text
from automl_core.model.equation_table import notes, unit_of

MOST_TERMS = 5000  # with its input, each takes two of a sheet's 16,384 columns
MOST_SCORES = 100  # IFS takes 127 tests
EPOCH = "DATE(1970,1,1)"

_USE = (
    "Fill in the yellow cells of the sheet Predict, and read the blue ones. For more rows, copy "
    "the whole row down. An empty cell counts as missing, and text where a number or a date "
    "belongs gives an error."
)


def write_workbook(source: Source) -> bytes:
    formula = source.formula
    if len(formula.terms) > MOST_TERMS or len(formula.intercepts) > MOST_SCORES:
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
        self.lines = [(own, term) for own in source.inputs for term in own.terms]
        self.scores = len(source.formula.intercepts)
        self._stored: dict[tuple[str | float, ...], str] = {}

    def write(self) -> None:
        source = self.source
        self._equation()
        self._inputs()
        self._answers()
        self.about.set_column(0, 0, 110, self.style({"text_wrap": True}))
        self.about.write_column(0, 0, [source.title, _USE, *notes(source.formula, source.recipe)])
        self.texts.write(0, 0, "The labels and spellings that the formulas refer to", self.heading)
        self.texts.set_column(0, 0, 50)

    def _equation(self) -> None:
        sheet, formula = self.equation, self.source.formula
        header = ["feature", "level or unit", "if missing", *formula.link.scores.values()]
        sheet.write_row(0, 0, header, self.heading)
        sheet.write_row(1, 0, ["(intercept)", None, None, *formula.intercepts])
        for row, (own, term) in enumerate(self.lines, 2):
            level = term.level or unit_of(term, self.source.recipe)
            sheet.write_row(row, 0, [own.name, level, term.missing, *term.coefficients])
        sheet.set_column(0, len(header) - 1, 26)
        sheet.freeze_panes(1, 0)

    def _inputs(self) -> None:
        sheet, line = self.predict, 2
        formats = {"number": "General", "date": "yyyy-mm-dd", "level": "@"}
        for column, own in enumerate(self.source.inputs):
            style = {"bg_color": "#FFF6CC", "border": 4, "num_format": formats[own.kind]}
            sheet.write(0, column, own.name, self.heading)
            sheet.write_blank(1, column, None, self.style(style))
            sheet.data_validation(1, column, 1, column, self._validation(own, line))
            line += len(own.terms)
        sheet.freeze_panes(1, 0)

    def _validation(self, own: Input, line: int) -> dict[str, object]:
        """A list of the levels, or a hint at the range of training."""
        if own.kind == "level":
            levels = xl_range_abs(line, 1, line + len(own.terms) - 2, 1)
            message = "Training had no such level, so it will count as missing."
            listed = {"validate": "list", "source": f"=Equation!{levels}"}
            return listed | {"error_type": "warning", "error_message": message}
        ends = [
            f"{datetime(1970, 1, 1) + timedelta(end):%Y-%m-%d}"
            if own.kind == "date"
            else f"{end:g}"
            for end in self.source.recipe.ranges.get(own.name, ())
        ]
        hint = f", from {' to '.join(ends)} in training" if ends else ""
        return {"validate": "any", "input_message": f"A {own.kind}{hint}"}

    def _answers(self) -> None:
        link, inputs = self.source.formula.link, len(self.source.inputs)
        start = inputs + len(link.columns) + 1
        cells = {name: _cell(at) for at, name in enumerate([*link.scores, *link.steps], start)}
        first = start + len(cells)
        values = f"{_cell(first)}:{_cell(first + len(self.lines))}"
        functions = {"exp": _exp, "max": call("MAX"), "first": call("_xlfn.IFS")}
        dialect = Dialect(self._store, cells.__getitem__, functions)

        def score(at: int) -> str:
            coefficients = xl_range_abs(1, 3 + at, 1 + len(self.lines), 3 + at)
            return f"SUMPRODUCT(MMULT({values},Equation!{coefficients}))"

        working = chain(
            ((": ".join(pair), score(at)) for at, pair in enumerate(link.scores.items())),
            ((name, dialect.write(step)) for name, step in link.steps.items()),
            [("(intercept)", "1")],
            self._values(first + 1),
        )
        answers = ((name, dialect.write(own)) for name, own in link.columns.items())
        blue = self.style({"bg_color": "#DDEBF7", "border": 4, "bold": True})
        for offset, columns, heading, style in (
            (inputs, answers, self.heading, blue),
            (start, working, self.faint, self.faint),
        ):
            for column, (name, formula) in enumerate(columns, offset):
                self.predict.write(0, column, name, heading)
                # With no stored result, every program calculates it on opening.
                self.predict.write_formula(1, column, f"={formula}", style, "")
        self.predict.set_column(0, first + len(self.lines), 16)

    def _values(self, column: int) -> Iterator[tuple[str, str]]:
        """The heading and formula of what each line's coefficients are multiplied by."""
        line = 2
        for at, own in enumerate(self.source.inputs):
            cell, (*levels, last) = _cell(at), own.terms
            fold = "LOWER({})".format if own.ignore_case else str
            for level, forms in own.spellings.items():
                found = f"EXACT({fold(f'TRIM({cell})')},{fold(self._store(*forms))})"
                yield f"{own.name} = {level}", f"MIN(1,SUMPRODUCT(--{found}))"
            if levels:
                marks = f"{_cell(column)}:{_cell(column + len(levels) - 1)}"
                yield f"{own.name}: other", f"1-SUM({marks})"
            else:
                yield f"{own.name}: value", self._number(cell, own, last, line)
            column, line = column + len(own.terms), line + len(own.terms)

    def _number(self, cell: str, own: Input, term: Term, line: int) -> str:
        value = f"{cell}*1"
        tests = [f"SUMPRODUCT(--EXACT(TRIM({cell}),{self._store(*self.source.missing[1:])}))>0"]
        if own.kind == "date":
            value = f"{value}-{EPOCH}"
        else:
            tests += [f"{cell}={code!r}" for code in self.source.missing_numbers]
        value = value if term.least is None else f"MAX({value},{term.least!r})"
        missing = f"Equation!{xl_rowcol_to_cell(line, 2, True, True)}"
        return f'IF(OR(TRIM({cell})="",{",".join(tests)}),{missing},{value})'

    def _store(self, *texts: str) -> str:
        """A reference to cells that hold these texts."""
        if texts not in self._stored:
            row = len(self._stored) + 1
            self.texts.write_row(row, 0, texts)
            self._stored[texts] = f"Texts!{xl_range_abs(row, 0, row, len(texts) - 1)}"
        return self._stored[texts]


def _cell(column: int) -> str:
    return f"{xl_col_to_name(column)}2"


def _exp(arguments: Sequence[str]) -> str:
    return f"EXP(MAX(-700,MIN({arguments[0]},700)))"
