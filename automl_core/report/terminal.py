"""Laying out text for a terminal. A user's text passes through `printable`, and is never markup."""

import re
import shutil
import textwrap
from collections.abc import Iterable, Sequence

from rich.cells import cell_len

from automl_core.account.numbers import count, number, percent, score, some, span, with_span
from automl_core.core.records import Params
from automl_core.core.trials import Candidate

__all__ = ["count", "number", "percent", "score", "some", "span", "with_span"]  # beside its own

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


def table(
    header: Sequence[str], rows: Iterable[Sequence[str]], indent: str = "", wrap: bool = True
) -> str:
    """Aligned columns, numbers to the right. Nothing is cut, but the last column may `wrap`."""
    lines = [[printable(cell) for cell in row] for row in [header, *rows]]
    columns = list(zip(*lines, strict=True))
    widths = [max(map(cell_len, column)) for column in columns]
    numeric = [all(_NUMBER.fullmatch(cell) for cell in column[1:]) for column in columns]

    def pad(cell: str, column: int) -> str:
        space = " " * (widths[column] - cell_len(cell))
        return space + cell if numeric[column] else cell + space

    def line(cells: list[str]) -> str:
        start = indent + "".join(f"{pad(cell, j)}  " for j, cell in enumerate(cells[:-1]))
        wraps = wrap and not numeric[-1] and cells[-1].strip() and len(start) + 20 <= width()
        return paragraph(cells[-1], start) if wraps else (start + pad(cells[-1], -1)).rstrip()

    return "\n".join(map(line, lines if any(header) else lines[1:]))


def parameters(candidate: Candidate) -> str:
    """The model's parameters, then any preprocessing with its own."""
    after = candidate.transformer and f"after {candidate.transformer}"
    return ", ".join(
        filter(None, [_values(candidate.params), after, _values(candidate.transformer_params)])
    )


def _values(params: Params) -> str:
    return ", ".join(
        f"{name}={value:.3g}" if isinstance(value, float) else f"{name}={value}"
        for name, value in params.items()
    )


def selection(candidate: Candidate) -> str:
    """How the candidate's features are chosen."""
    return " by ".join(name for name in (candidate.strategy, candidate.scorer) if name)
