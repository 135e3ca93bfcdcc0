"""A formula as a Python or an R script, which needs nothing but its language."""

import textwrap
from collections.abc import Callable

from jinja2 import Environment, PackageLoader, StrictUndefined

from automl_core.export.languages.expressions import Dialect
from automl_core.export.languages.inputs import Source


def write_python(source: Source) -> bytes:
    return _render("model.py.jinja", source, repr)


def write_r(source: Source) -> bytes:
    return _render("model.R.jinja", source, _r_text)


def comment(mark: str, *paragraphs: str) -> str:
    """Lines that stay a comment, whatever the user's text in them."""
    plain = ("".join(c if c.isprintable() else " " for c in text) for text in paragraphs)
    wrapped = (textwrap.indent(textwrap.fill(text, 96), f"{mark} ") for text in plain)
    return f"{mark}\n" + f"\n{mark}\n".join(wrapped) + f"\n{mark}"


def _render(template: str, source: Source, text: Callable[[str], str]) -> bytes:
    templates = Environment(
        loader=PackageLoader(__package__),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    templates.filters |= {"text": text, "expression": Dialect(text).write}
    link, separator = source.formula.link, source.recipe.separator or ""
    return (
        templates.get_template(template)
        .render(
            vars(source),
            link=link,
            header=comment("#", source.title, link.summary),
            separator=separator if len(separator) == 1 else ",",
        )
        .encode()
    )


def _r_text(text: str) -> str:
    """In ASCII, which R reads alike in every locale."""
    plain = (c if " " <= c <= "~" and c not in '"\\' else f"\\U{{{ord(c):x}}}" for c in text)
    return f'"{"".join(plain)}"'
