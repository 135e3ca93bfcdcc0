"""An equation as a Python or an R script, which needs nothing but its language."""

from collections.abc import Callable

from jinja2 import Environment, PackageLoader, StrictUndefined

from automl_core.export.languages.expressions import Dialect
from automl_core.export.languages.source import Source
from automl_core.io.spreadsheet import as_csv_text

_PYTHON_USE = """\
From a shell:  python THIS_FILE new_rows.csv > predictions.csv
From Python:   predict(rows), with a list of dicts, or a data frame of pandas or polars"""
_R_USE = """\
From a shell:  Rscript THIS_FILE new_rows.csv > predictions.csv
From R:        source("THIS_FILE"), and then predict_rows(rows) with a data frame
Read its file with check.names = FALSE, so that the columns keep their names."""


def write_python(source: Source) -> bytes:
    return _render("model.py.jinja", source, repr, _PYTHON_USE)


def write_r(source: Source) -> bytes:
    return _render("model.R.jinja", source, _r_text, _R_USE)


def _render(template: str, source: Source, text: Callable[[str], str], use: str) -> bytes:
    templates = Environment(
        loader=PackageLoader(__package__),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    templates.filters |= {"text": text, "expression": Dialect(text).write}
    link, separator = source.equation.link, source.recipe.separator or ""
    classes = [name.removeprefix("p_") for name in link.columns if name != "prediction"]
    script = templates.get_template(template).render(
        vars(source),
        link=link,
        header=source.comment("#", use),
        escaped={c: as_csv_text(c) for c in classes if as_csv_text(c) != c},
        separator=separator if len(separator) == 1 else ",",
    )
    return script.encode()


def _r_text(text: str) -> str:
    """In ASCII, which R reads alike in every locale."""
    plain = (c if " " <= c <= "~" and c not in '"\\' else f"\\U{{{ord(c):x}}}" for c in text)
    return f'"{"".join(plain)}"'
