"""What all figures share: one size, one palette, and their way into SVG or PNG.

Blue is for scores on held-out rows and amber for optimistic ones, in every figure.
"""

import io
import os
import textwrap
import threading
import warnings
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from typing import Any

from matplotlib import style
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.font_manager import FontEntry, findSystemFonts, fontManager, get_font
from matplotlib.text import Text
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullLocator, PercentFormatter
from rich.cells import cell_len, chop_cells, set_cell_size

from automl_core.account.numbers import capitalised
from automl_core.core.outcome import MetricInfo
from automl_core.report import terminal as t

BLUE, AMBER, GREY, INK, FAINT = "#1764ab", "#b96a00", "#6b7480", "#1d2530", "#e4e8ed"
SLATE, PLUM = "#55677d", "#a23b72"  # for what is not a score
WIDTH = 4.0  # inches: a journal's column, and 12-pixel text across a phone
LONGEST_NAME = 160  # characters that a wrapped label keeps
FONT = "DejaVu Sans"
MISSING_GLYPH = "Glyph .* missing from font"

_STYLE: dict[Any, Any] = {
    "font.size": 9.5,
    "font.sans-serif": [FONT, "Verdana"],  # alike in width, so a browser keeps the layout
    "text.parse_math": False,
    "text.color": INK,
    "axes.labelcolor": INK,
    "axes.edgecolor": GREY,
    "axes.linewidth": 0.6,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "axes.grid": True,
    "grid.color": FAINT,
    "grid.linewidth": 0.6,
    "xtick.color": GREY,
    "ytick.color": GREY,
    "xtick.labelcolor": INK,
    "ytick.labelcolor": INK,
    "lines.linewidth": 1.6,
    "lines.markersize": 4,
    "legend.frameon": False,
    "legend.fontsize": 9,
    "legend.columnspacing": 1.2,
    "legend.handletextpad": 0.5,
    "svg.fonttype": "none",  # text stays text, in any script that the reader has a font for
}
_SETTINGS_LOCK = threading.Lock()  # matplotlib's settings are global, and a server has threads


@dataclass(frozen=True)
class Chart:
    name: str  # of its file
    title: str
    caption: str
    draw: Callable[[Axes], None]
    height: float = 3.0

    def figure(self) -> Figure:
        """The chart as a Matplotlib figure, which pyplot does not know of."""
        with self._styled():
            figure = self._drawn()
            _add_fonts(figure)
            figure.draw_without_rendering()  # ticks take the style that holds when they are made
        return figure

    def render(self, suffix: str) -> bytes:
        """The figure as "svg" or "png". The same run gives the same bytes.

        A PNG warns of each character that no installed font has. An SVG uses the reader's fonts.
        """
        file = io.BytesIO()
        with self._styled(), warnings.catch_warnings():
            figure = self._drawn()
            if suffix == "svg":
                warnings.filterwarnings("ignore", MISSING_GLYPH)
            else:
                _add_fonts(figure)
            metadata = {"Date": None, "Creator": signature(self.name)}
            figure.savefig(file, format=suffix, dpi=300, metadata=metadata)
        return file.getvalue()

    def _drawn(self) -> Figure:
        figure = _NotebookFigure((WIDTH, self.height), layout="constrained", label=self.title)
        self.draw(figure.subplots())
        return figure

    @contextmanager
    def _styled(self) -> Iterator[None]:
        settings: list[Any] = ["default", _STYLE | {"svg.hashsalt": self.name}]
        with _SETTINGS_LOCK, style.context(settings):
            yield


class _NotebookFigure(Figure):
    """A notebook shows a plain `Figure` only once pyplot has been used."""

    def _repr_png_(self) -> bytes:
        self.savefig(file := io.BytesIO(), format="png", dpi=130)
        return file.getvalue()


def _add_fonts(figure: Figure) -> None:
    """Gives each text the installed fonts that have the characters which its own font lacks."""
    for axes in figure.axes:  # ticks get their text only when it is asked for
        axes.get_xticklabels()
        axes.get_yticklabels()
    for text in figure.findobj(Text):
        if fonts := set(filter(None, map(_font_for, set(text.get_text()) - {"\n"}))):
            text.set_fontfamily([*text.get_fontfamily(), *sorted(fonts)])


@cache
def _font_for(character: str) -> str | None:
    """The name of a font that has it, or None if the usual font does, or no font."""
    found = (f.name for f in _fonts() if get_font(f.fname).get_char_index(ord(character)))
    name = next(found, FONT)
    return None if name == FONT else name


def _fonts() -> Iterator[FontEntry]:
    """The usual font first, and last any that were installed after Matplotlib made its list."""
    listed = sorted(fontManager.ttflist, key=lambda font: (font.name != FONT, font.name))
    yield from (font for font in listed if not font.name.startswith("Last Resort"))
    for path in sorted(set(findSystemFonts()) - {font.fname for font in listed}):
        with suppress(OSError, RuntimeError):  # a font that cannot be read, or is not scalable
            fontManager.addfont(path)
            yield fontManager.ttflist[-1]


def signature(name: str) -> str:
    """What a figure's file holds, to show that a report wrote it."""
    return f"automl report, figure {zlib.crc32(os.fsencode(name)):08x}"


def wrapped(name: str, room: int = 26) -> str:
    """A user's text as a label of several lines, so that long names stay distinct."""
    text = short(name, LONGEST_NAME)
    lines = textwrap.wrap(text.replace("_", "_ "), room) if len(text) > room else [text]
    return "\n".join(part for line in lines for part in chop_cells(line.replace("_ ", "_"), room))


def short(name: str, room: int = 22) -> str:
    """A user's text as a label. Its middle goes first, since long names often share a start."""
    name = t.printable(name)
    if cell_len(name) <= room:
        return name
    end = set_cell_size(name[::-1], room // 3).rstrip()[::-1]
    return f"{set_cell_size(name, room - 1 - room // 3).rstrip()}…{end}"


def distinct(names: Sequence[str], room: int = 22) -> list[str]:
    """Labels of several lines. Names that are cut to the same text are told apart by a number."""
    labels = [wrapped(name, room) for name in names]
    return [
        f"{label} [{at}]" if labels.count(label) > 1 else label
        for at, label in enumerate(labels, 1)
    ]


def rows_height(rows: int, names: Sequence[str] = ()) -> float:
    """With room in every row for the lines of the longest of these names."""
    breaks = max((name.count("\n") for name in names), default=0)
    return 0.75 + (0.24 + 0.15 * breaks) * max(rows, 2)


def name_rows(axes: Axes, names: Sequence[str]) -> None:
    """Names for the positions 0, 1, ... from the top."""
    axes.set_yticks(range(len(names)), names)
    axes.set_ylim(len(names) - 0.4, -0.6)
    axes.tick_params(axis="y", length=0)
    axes.spines["left"].set_visible(False)
    axes.grid(False, axis="y")


def plain_ticks(axis: Axis, percent: bool = False) -> None:
    """A few numbers, as people write them: no exponent or offset stands apart."""
    if axis.get_scale() == "log":
        axis.set_major_locator(LogLocator(numticks=6))
    else:
        axis.set_major_locator(MaxNLocator(5, steps=[1, 2, 2.5, 5, 10]))
    axis.set_major_formatter(FuncFormatter(_percent if percent else _plain))
    axis.set_minor_locator(NullLocator())


def score_axis(axis: Axis, metric: MetricInfo, prefix: str = "") -> None:
    axis.set_label_text(capitalised(f"{prefix}{metric}"))
    plain_ticks(axis, metric.format == "percent")


def share_axis(axis: Axis, label: str, top: float = 1) -> None:
    axis.set_label_text(label)
    axis.set_ticks([top * step / 4 for step in range(5)])
    axis.set_major_formatter(PercentFormatter(1, decimals=0))


def legend(axes: Axes, columns: int = 2) -> None:
    """Above the plot, where it hides nothing."""
    axes.figure.legend(loc="outside upper center", ncols=columns)


def _percent(value: float, position: object) -> str:
    return f"{100 * value:.4g}%"


def _plain(value: float, position: object) -> str:
    text = f"{value:,.0f}" if 1e3 <= abs(value) < 1e7 and value % 1 == 0 else f"{value:.6g}"
    return text.replace("e-0", "e-").replace("e+0", "e").replace("-", "−")
