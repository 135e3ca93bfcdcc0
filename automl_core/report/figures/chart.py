"""What all figures share: one size, one palette, their axes, and their way into SVG or PNG.

Blue is for scores on held-out rows and amber for optimistic ones, in every figure.
"""

import io
import os
import textwrap
import threading
import warnings
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from typing import Any

from matplotlib import style, ticker
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.font_manager import FontEntry, findSystemFonts, fontManager, get_font
from matplotlib.text import Text
from rich.cells import cell_len, chop_cells, set_cell_size

from automl_core.account.numbers import capitalised
from automl_core.core.outcome import MetricInfo
from automl_core.core.records import Estimate
from automl_core.report.terminal import printable
from automl_core.stats.predictions import Predictions

BLUE, AMBER, GREY, INK, FAINT = "#1764ab", "#b96a00", "#6b7480", "#1d2530", "#e4e8ed"
SLATE, PLUM = "#55677d", "#a23b72"  # for what is not a score
WIDTH = 4.0  # inches: a journal's column, and 12-pixel text across a phone
LONGEST_NAME = 160  # characters that a wrapped label keeps
TICK_GAP = 0.14  # the share of an axis that a tick's label needs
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


@contextmanager
def styled(salt: str = "") -> Iterator[None]:
    """The style in which figures are drawn and saved. The `salt` keeps an SVG's ids its own."""
    settings: list[Any] = ["default", _STYLE | {"svg.hashsalt": salt}]
    with _SETTINGS_LOCK, style.context(settings):
        yield


@dataclass(frozen=True)
class Chart:
    name: str  # of its file
    title: str
    caption: str
    axes: Axes

    def figure(self) -> Figure:
        """The chart as a Matplotlib figure, which pyplot does not know of."""
        with styled():
            figure = self._figure(fonts=True)
            figure.draw_without_rendering()  # ticks take the style that holds when they are made
        return figure

    def render(self, suffix: str) -> bytes:
        """The figure as "svg" or "png". The same run gives the same bytes.

        A PNG warns of each character that no installed font has. An SVG uses the reader's fonts.
        """
        file, metadata = io.BytesIO(), {"Date": None, "Creator": signature(self.name)}
        with styled(self.name), warnings.catch_warnings():
            if suffix == "svg":
                warnings.filterwarnings("ignore", MISSING_GLYPH)
            figure = self._figure(fonts=suffix != "svg")
            figure.savefig(file, format=suffix, dpi=300, metadata=metadata)
        return file.getvalue()

    def _figure(self, fonts: bool) -> Figure:
        """With `fonts`, each text also gets those that have the characters which its own lacks."""
        figure = self.axes.figure
        assert isinstance(figure, Figure)
        figure.set_label(self.title)
        if fonts:
            self.axes.get_xticklabels()  # ticks get their text only when it is asked for
            self.axes.get_yticklabels()
            for text in figure.findobj(Text):
                others = set(map(_font_for, set(text.get_text()) - {"\n"})) - {FONT}
                text.set_fontfamily([*text.get_fontfamily(), *sorted(others)])
        return figure


class _NotebookFigure(Figure):
    """A notebook shows a plain `Figure` only once pyplot has been used."""

    def _repr_png_(self) -> bytes:
        self.savefig(file := io.BytesIO(), format="png", dpi=130)
        return file.getvalue()


@cache
def _font_for(character: str) -> str:
    """The name of a font that has it, or else of the usual font."""
    found = (f.name for f in _fonts() if get_font(f.fname).get_char_index(ord(character)))
    return next(found, FONT)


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
    name = printable(name)
    if cell_len(name) <= room:
        return name
    end = set_cell_size(name[::-1], room // 3).rstrip()[::-1]
    return f"{set_cell_size(name, room - 1 - room // 3).rstrip()}…{end}"


def distinct(names: Sequence[str], room: int = 26) -> list[str]:
    """Labels of several lines. Names that are cut to the same text are told apart by a number."""
    labels = [wrapped(name, room) for name in names]
    return [
        f"{label} [{at}]" if labels.count(label) > 1 else label
        for at, label in enumerate(labels, 1)
    ]


def largest(shown: int, total: int) -> str:
    """What a caption adds if only the largest are shown."""
    return f" These are the {shown} largest of {total:,}." if shown < total else ""


def first_repeat(held_out: Predictions) -> str:
    """What a caption adds where the figure uses one repeat of several."""
    return ", in the first repeat" if len(held_out.folds) > 1 else ""


def new_axes(height: float = 3.0, x: str = "", y: str = "") -> Axes:
    """The plot of a new figure, with these labels and plain ticks."""
    axes = _NotebookFigure((WIDTH, height), layout="constrained").add_subplot(xlabel=x, ylabel=y)
    plain_ticks(axes.xaxis)
    plain_ticks(axes.yaxis)
    return axes


def square_axes(x: str, y: str, top: float = 1) -> Axes:
    """A plot of one share against another, with its diagonal."""
    axes = new_axes(3.2)
    axes.plot([0, top], [0, top], color=GREY, lw=1, ls="--", zorder=1)
    axes.set(xlim=(-0.04 * top, 1.04 * top), ylim=(-0.04 * top, 1.04 * top))
    share_axis(axes.xaxis, x, top)
    share_axis(axes.yaxis, y, top)
    return axes


def row_axes(names: Sequence[str], x: str = "", extra: float = 0) -> Axes:
    """A plot with a row for each name, as tall as the longest needs, and `extra` inches more."""
    breaks = max(name.count("\n") for name in names)
    axes = new_axes(0.75 + extra + (0.24 + 0.15 * breaks) * max(len(names), 2), x)
    name_rows(axes, names)
    return axes


def name_rows(axes: Axes, names: Sequence[str]) -> None:
    """Names for the positions 0, 1, ... from the top."""
    axes.set_yticks(range(len(names)), names)
    axes.set_ylim(len(names) - 0.4, -0.6)
    axes.tick_params(axis="y", length=0)
    axes.spines["left"].set_visible(False)
    axes.grid(False, axis="y")


def interval(
    axes: Axes, row: int, found: Estimate, colour: str = BLUE, marker: str = "o", size: float = 6
) -> None:
    """An estimate in its row: a marker on the line of its interval."""
    axes.plot([found.low, found.high], [row, row], color=colour, solid_capstyle="butt")
    axes.plot(found.value, row, marker, ms=size, color=colour)


def observed_point(axes: Axes, predicted: float, observed: Estimate) -> None:
    """A point of a calibration plot, with its interval."""
    axes.vlines(predicted, observed.low, observed.high, color=BLUE, lw=1.2, alpha=0.5)
    axes.plot(predicted, observed.value, "o", ms=5, color=BLUE)


def padded(low: float, high: float) -> tuple[float, float]:
    """The limits of an axis that shows these values."""
    margin = 0.05 * (high - low) or 0.05
    return low - margin, high + margin


def plain_ticks(axis: Axis, percent: bool = False) -> None:
    """A few numbers, as people write them: no exponent or offset stands apart."""
    if axis.get_scale() == "log":
        axis.set_major_locator(ticker.LogLocator(numticks=6))
    else:
        axis.set_major_locator(ticker.MaxNLocator(5, steps=[1, 2, 2.5, 5, 10]))
    axis.set_major_formatter(ticker.FuncFormatter(_percent if percent else _plain))
    axis.set_minor_locator(ticker.NullLocator())


def spaced_ticks(axis: Axis, wanted: Sequence[float]) -> None:
    """Ticks at those wanted that are in view and clear of an earlier one, if that leaves two."""
    start, end, *scaled = axis.get_transform().transform([*axis.get_view_interval(), *wanted])
    places: dict[float, float] = {}
    for tick, value in zip(wanted, scaled, strict=True):
        place = (value - start) / (end - start)
        if 0 <= place <= 1 and all(abs(place - other) > TICK_GAP for other in places.values()):
            places[tick] = place
    if len(places) > 1:
        axis.set_major_locator(ticker.FixedLocator(sorted(places)))


def score_axis(axis: Axis, metric: MetricInfo, prefix: str = "") -> None:
    axis.set_label_text(capitalised(f"{prefix}{metric}"))
    plain_ticks(axis, metric.format == "percent")


def share_axis(axis: Axis, label: str, top: float = 1) -> None:
    axis.set_label_text(label)
    axis.set_ticks([top * step / 4 for step in range(5)])
    axis.set_major_formatter(ticker.PercentFormatter(1, decimals=0))


def legend(axes: Axes, columns: int = 2) -> None:
    """Above the plot, where it hides nothing."""
    axes.figure.legend(loc="outside upper center", ncols=columns)


def _percent(value: float, position: object) -> str:
    return f"{100 * value:.4g}%"


def _plain(value: float, position: object) -> str:
    text = f"{value:,.0f}" if 1e3 <= abs(value) < 1e7 and value % 1 == 0 else f"{value:.6g}"
    return text.replace("e-0", "e-").replace("e+0", "e").replace("-", "−")
