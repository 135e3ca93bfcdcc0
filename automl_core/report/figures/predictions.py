"""Figures of held-out answers: a confusion matrix, or values and their residuals."""

from collections.abc import Iterator, Sequence
from string import ascii_lowercase

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap

from automl_core.core.arrays import Floats
from automl_core.report.figures import chart as c
from automl_core.stats.predictions import Predictions

MOST_POINTS = 1000
MOST_CLASSES = 20  # in a confusion matrix
FEW_CLASSES = 6  # for which every cell has room for an exact count
CELLS_WIDTH = 160  # points that the names leave for the cells
_BLUES = LinearSegmentedColormap.from_list("blues", ["#e3edf6", c.BLUE], 10)


def confusion(held_out: Predictions, matrix: Sequence[Sequence[float]]) -> c.Chart:
    counts, labels = np.array(matrix), held_out.task.classes
    shown = np.sort(np.argsort(-counts.sum(axis=1), kind="stable")[:MOST_CLASSES])
    shares = (counts / np.maximum(counts.sum(axis=1, keepdims=True), 1))[np.ix_(shown, shown)]
    counts, few = counts[np.ix_(shown, shown)], len(shown) <= FEW_CLASSES
    names = columns = c.distinct([labels[at] for at in shown], 14 if few else 22)
    if len(shown) > 2 and max(map(len, names)) * len(names) > 20:  # no room under the columns
        columns = list(ascii_lowercase[: len(names)])
        names = [f"{name} ({letter})" for name, letter in zip(names, columns, strict=True)]

    lines = max(name.count("\n") + 1 for name in names)
    height = max(3.4, 1.2 + (0.06 + (0.15 if few else 0.08) * lines) * len(shown))
    axes, edges = c.new_axes(height, "Predicted", "Actual"), np.arange(len(shown) + 1) - 0.5
    cells = np.ma.masked_equal(shares, 0)
    mesh = axes.pcolormesh(edges, edges, cells, cmap=_BLUES, vmin=0, vmax=1, ec="white", lw=0.5)
    scale = axes.figure.colorbar(mesh, location="top", shrink=0.8, aspect=30)
    c.share_axis(scale.ax.xaxis, "Share of the actual class")
    size = min(9.5, CELLS_WIDTH / len(shown) / (0.66 * max(2, len(_written(counts.max(), few)))))
    for y, x in np.argwhere((counts > 0) | few):
        colour = "white" if shares[y, x] > 0.6 else c.INK
        axes.text(x, y, _written(counts[y, x], few), ha="center", va="center", c=colour, size=size)
    axes.set_xticks(range(len(names)), columns)
    c.name_rows(axes, names)
    axes.tick_params(length=0, labelsize=9.5 if few else 7)
    axes.spines["bottom"].set_visible(False)
    axes.grid(not few)

    weighted = "" if held_out.weights is None else ", weighted"
    repeats = ", averaged over repeats" if len(held_out.folds) > 1 else ""
    caption = f"Held-out rows{weighted}{repeats}. Right answers are on the diagonal."
    caption += c.largest(len(shown), len(labels))
    return c.Chart("confusion", "Confusion matrix", caption, axes)


def _written(rows: float, roomy: bool) -> str:
    """A cell's count, which need not be whole."""
    if rows >= (100 if roomy else 1):
        return f"{rows:,.0f}"
    text = f"{rows:.1f}".removesuffix(".0")
    return text if roomy else text.removeprefix("0")


def residuals(held_out: Predictions, target: str) -> Iterator[c.Chart]:
    rows = np.random.default_rng(0).permutation(len(held_out.actual))[:MOST_POINTS]
    actual, predicted = held_out.actual[rows], held_out.predicted[0, rows]
    areas = 16 * held_out.sampling.relative_weights(len(held_out.actual))[rows]

    def scatter(values: Floats, label: str, slope: int) -> Axes:
        axes, centre = c.new_axes(x=f"Predicted {c.short(target)}", y=label), float(actual.mean())
        axes.scatter(predicted, values, areas, c.BLUE, alpha=0.45, linewidths=0)
        axes.axline((centre, slope * centre), slope=slope, color=c.GREY, lw=1, ls="--")
        return axes

    caption = "Held-out rows"
    if len(rows) < len(held_out.actual):
        caption = f"A sample of {len(rows):,} held-out rows"
    caption += f"{c.first_repeat(held_out)}. A perfect model would put them all on the line."
    if held_out.weights is not None:
        caption += " A point's area is its weight."
    axes = scatter(actual, f"Actual {c.short(target)}", 1)
    yield c.Chart("predicted", "Actual against predicted", caption, axes)
    caption = (
        "The same rows. A bend means that the model misses a pattern; a funnel, that its errors "
        "are larger for some rows than for others."
    )
    axes = scatter(actual - predicted, "Actual − predicted", 0)
    yield c.Chart("residuals", "Residuals", caption, axes)
