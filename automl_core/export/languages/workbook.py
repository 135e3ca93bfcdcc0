"""An equation as a workbook with live formulas.

`Predict` has a row to fill in: the inputs, the answers, and then the working, which has a column
for each input and for each line of `Equation`. A score is the product of those lines' values and
their coefficients. The user's text stands only in cells of text, to which the formulas refer.
"""

from collections.abc import Iterator
from io import BytesIO
from typing import Any

from xlsxwriter import Workbook
from xlsxwriter.utility import xl_col_to_name, xl_range_abs, xl_rowcol_to_cell

from automl_core.core.problems import AutoMLError
from automl_core.core.recipe import date_of
from automl_core.export.languages.expressions import Dialect, call
from automl_core.export.languages.source import InputColumn, Source
from automl_core.io.spreadsheet import write_text
from automl_core.model.equation_table import line_name, notes

MOST_TERMS = 5000  # with its input, each takes up to three of a sheet's 16,384 columns
MOST_SCORES = 100  # IFS takes 127 tests
EPOCH = "DATE(1970,1,1)"
_EMPTY = '""'
_FUNCTIONS = {
    "exp": lambda arguments: f"EXP(MAX(-700,MIN({arguments[0]},700)))",
    "max": call("MAX"),
    "min": call("MIN"),
    "first": call("_xlfn.IFS"),
}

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
        terms = (term for column in source.inputs for term in column.terms)
        self.rows = {term: row for row, term in enumerate(terms, 2)}  # in the sheet Equation
        self.dialect = Dialect(self._store, _FUNCTIONS)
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
        for row, term in enumerate([equation.lines[0], *self.rows], 1):
            cells = [term.feature, line_name(term, self.source.recipe), term.missing]
            bounds = [*(term.low or ()), *(term.high or ())]
            sheet.write_row(row, 0, [*cells, *term.coefficients, *bounds])
        sheet.set_column(0, len(header) - 1, 26)
        sheet.freeze_panes(1, 0)

    def _inputs(self) -> None:
        sheet = self.predict
        formats = {"number": "General", "date": "yyyy-mm-dd", "level": "@"}
        for at, column in enumerate(self.source.inputs):
            style = {"bg_color": "#FFF6CC", "border": 4, "num_format": formats[column.kind]}
            sheet.write(0, at, column.name, self.heading)
            sheet.write_blank(1, at, None, self.style(style))
            sheet.data_validation(1, at, 1, at, self._validation(column))
        sheet.freeze_panes(1, 0)

    def _validation(self, column: InputColumn) -> dict[str, object]:
        """A list of the levels, or a hint at the unit and at the range of training."""
        if column.kind == "level":
            levels = xl_range_abs(self.rows[column.terms[0]], 1, self.rows[column.terms[-2]], 1)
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
        values = f"{_cell(first)}:{_cell(first + len(self.rows))}"
        answers = [(name, self.dialect.write(x, **cells)) for name, x in link.columns.items()]
        working = []
        for at, (name, meaning) in enumerate(link.scores.items(), 3):
            coefficients = f"Equation!{xl_range_abs(1, at, 1 + len(self.rows), at)}"
            working.append((f"{name}: {meaning}", f"SUMPRODUCT(MMULT({values},{coefficients}))"))
        working += [(name, self.dialect.write(step, **cells)) for name, step in link.steps.items()]
        working += [(f"{c.name}: read", self._read(c, _cell(at))) for at, c in enumerate(inputs)]
        any_given = f"IF(COUNT({_cell(read)}:{_cell(first - 1)})>0,1,NA())" if inputs else "1"
        working.append(("(intercept)", any_given))
        for at, each in enumerate(inputs, read):
            working += self._values(each, _cell(at))
        blue = self.style({"bg_color": "#DDEBF7", "border": 4, "bold": True})
        for offset, columns, heading, style in (
            (len(inputs), answers, self.heading, blue),
            (start, working, self.faint, self.faint),
        ):
            for column, (name, formula) in enumerate(columns, offset):
                self.predict.write(0, column, name, heading)
                # With no stored result, every program calculates it on opening.
                self.predict.write_formula(1, column, f"={formula}", style, "")
        self.predict.set_column(0, first + len(self.rows), 16)

    def _read(self, column: InputColumn, cell: str) -> str:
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

    def _values(self, column: InputColumn, x: str) -> Iterator[tuple[str, str]]:
        """The heading and formula of each term's value, where the column is read into `x`."""
        for place, term in enumerate(column.terms, 1):
            if column.kind == "level":
                value = f"IF({x}={place if term.kind == 'level' else _EMPTY},1,0)"
            else:
                missing = f"Equation!{xl_rowcol_to_cell(self.rows[term], 2, True, True)}"
                value = f'IF({x}="",{missing},{self.dialect.write(term.expression, x=x)})'
            yield f"{column.name}: {term.case or 'value'}", value

    def _store(self, *texts: str | int) -> str:
        """A reference to cells that hold these texts."""
        if texts not in self._stored:
            row = len(self._stored) + 1
            self.texts.write_row(row, 0, texts)
            self._stored[texts] = f"Texts!{xl_range_abs(row, 0, row, len(texts) - 1)}"
        return self._stored[texts]


def _cell(column: int) -> str:
    return f"{xl_col_to_name(column)}2"
