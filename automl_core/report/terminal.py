"""Laying out text for a terminal. A user's text passes through `printable`, and is never markup."""

import re
import shutil
import textwrap
from collections.abc import Iterable, Iterator, Sequence

from rich.cells import cell_len

from automl_core.account.numbers import setting
from automl_core.core.trials import Candidate

LABEL = 10  # characters
_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_NUMBER = re.compile(r"[-+]?\d[\d,.]*(e[-+]?\d+)?%?|-|")


def printable(text: str) -> str:
    """The text with escapes for the characters that a terminal would obey."""
    return _CONTROL.sub(lambda found: ascii(found[0])[1:-1], text)


def width() -> int:
    return max(40, min(shutil.get_terminal_size().columns, 120))


def paragraph(text: str, label: str = "") -> str:
    """Wrapped text under a label. Flags, paths and `commands` stay whole, for copying."""
    return textwrap.fill(
        re.sub("`[^`]*`", lambda found: found[0].replace(" ", "\0"), printable(text)),
        width(),
        initial_indent=label,
        subsequent_indent=" " * len(label),
        break_long_words=False,
        break_on_hyphens=False,
    ).replace("\0", " ")


def labelled(label: str, text: str) -> str:
    """One entry of a summary."""
    return paragraph(text, label.ljust(LABEL))


def parts(*texts: str) -> str:
    """Those that are not empty, with a blank line between them."""
    return "\n\n".join(filter(None, texts))


def table(
    header: Sequence[str], rows: Iterable[Sequence[str]], indent: str = "", wrap: bool = True
) -> str:
    """Aligned columns, numbers to the right. Nothing is cut, but the last column may `wrap`."""
    heading, *lines = aligned([header, *rows], indent, wrap)
    return "\n".join([heading, *lines] if any(header) else lines)


def aligned(rows: Iterable[Sequence[str]], indent: str = "", wrap: bool = True) -> Iterator[str]:
    """The text of each row of a table. The first is its header."""
    lines = [[printable(cell) for cell in row] for row in rows]
    columns = list(zip(*lines, strict=True))
    widths = [max(map(cell_len, column)) for column in columns]
    numeric = [all(_NUMBER.fullmatch(cell) for cell in column[1:]) for column in columns]

    def pad(cell: str, column: int) -> str:
        space = " " * (widths[column] - cell_len(cell))
        return space + cell if numeric[column] else cell + space

    for *first, last in lines:
        start = indent + "".join(f"{pad(cell, j)}  " for j, cell in enumerate(first))
        wraps = wrap and not numeric[-1] and last.strip() and len(start) + 20 <= width()
        yield paragraph(last, start) if wraps else (start + pad(last, -1)).rstrip()


def parameters(candidate: Candidate) -> str:
    """The model's parameters, then any preprocessing with its own."""
    words = [f"{name}={setting(value)}" for name, value in candidate.params.items()]
    if candidate.transformer:
        words.append(f"after {candidate.transformer}")
        words += (f"{name}={setting(x)}" for name, x in candidate.transformer_params.items())
    return ", ".join(words)


def selection(candidate: Candidate) -> str:
    """How the candidate's features are chosen."""
    return " by ".join(name for name in (candidate.strategy, candidate.scorer) if name)
