"""Figures of the held-out predictions."""

from collections.abc import Iterator

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap

from automl_core.account.account import Measure
from automl_core.core.arrays import Floats
from automl_core.report.figures import chart as c
from automl_core.report.figures.risks import risk_charts
from automl_core.report.findings import Findings
from automl_core.stats.predictions import Predictions

MOST_POINTS = 1000
MOST_CLASSES = 20  # in a confusion matrix
FEW_CLASSES = 6  # for which every cell has room for an exact count
CELLS_WIDTH = 160  # points that the names leave for the cells
_BLUES = LinearSegmentedColormap.from_list("blues", ["#e3edf6", c.BLUE], 10)


def predictions(findings: Findings) -> Iterator[c.Chart]:
    held_out = findings.predictions
    if held_out is None:
        return
    if held_out.classes:
        yield _confusion(findings)
        metrics, estimates = findings.setup.metrics, findings.outcome.estimates
        scores = [Measure(metrics[name], estimates[name]) for name in estimates if name in metrics]
        yield from risk_charts(held_out, scores)
    elif not held_out.times:
        yield from _residuals(findings, held_out)


def _confusion(findings: Findings) -> c.Chart:
    counts, labels = np.array(findings.outcome.confusion), list(findings.setup.classes)
    shown = np.sort(np.argsort(-counts.sum(axis=1), kind="stable")[:MOST_CLASSES])
    shares = (counts / np.maximum(counts.sum(axis=1, keepdims=True), 1))[np.ix_(shown, shown)]
    counts, few = counts[np.ix_(shown, shown)], len(shown) <= FEW_CLASSES
    names = c.distinct([labels[at] for at in shown], 14 if few else 22)
    columns = names
    if len(shown) > 2 and max(map(len, names)) * len(names) > 20:  # no room under the columns
        columns = [chr(ord("a") + at) for at in range(len(names))]
        names = [f"{name} ({letter})" for name, letter in zip(names, columns, strict=True)]

    def written(rows: float) -> str:
        if rows >= (100 if few else 1):
            return f"{rows:,.0f}"
        return f"{rows:.1f}".removesuffix(".0").removeprefix("" if few else "0")

    def draw(axes: Axes) -> None:
        edges = np.arange(len(shown) + 1) - 0.5
        cells = np.ma.masked_equal(shares, 0)
        mesh = axes.pcolormesh(edges, edges, cells, cmap=_BLUES, vmin=0, vmax=1, ec="white", lw=0.5)
        scale = axes.figure.colorbar(mesh, location="top", shrink=0.8, aspect=30)
        c.share_axis(scale.ax.xaxis, "Share of the actual class")
        size = min(9.5, CELLS_WIDTH / len(shown) / (0.66 * max(2, len(written(counts.max())))))
        for y, x in np.argwhere((counts > 0) | few):
            colour = "white" if shares[y, x] > 0.6 else c.INK
            axes.text(x, y, written(counts[y, x]), ha="center", va="center", c=colour, size=size)
        axes.set_xticks(range(len(names)), columns)
        c.name_rows(axes, names)
        axes.set(xlim=(-0.5, len(names) - 0.5), xlabel="Predicted", ylabel="Actual")
        axes.tick_params(length=0, labelsize=9.5 if few else 7)
        axes.spines["bottom"].set_visible(False)
        axes.grid(not few)

    repeats = ", averaged over repeats" if _first_repeat(findings.predictions) else ""
    weighted = ", weighted" * findings.weighted
    caption = f"Held-out rows{weighted}{repeats}. Right answers are on the diagonal."
    if len(shown) < len(labels):
        caption += f" These are the {len(shown)} largest of {len(labels)} classes."
    lines = max(name.count("\n") + 1 for name in names)
    height = max(3.4, 1.2 + (0.06 + (0.15 if few else 0.08) * lines) * len(shown))
    return c.Chart("confusion", "Confusion matrix", caption, draw, height)


def _residuals(findings: Findings, held_out: Predictions) -> Iterator[c.Chart]:
    rows = np.random.default_rng(0).permutation(len(held_out.actual))[:MOST_POINTS]
    actual, predicted = held_out.actual[rows], held_out.predicted[0, rows]
    areas = 16 * held_out.sampling.relative_weights(len(held_out.actual))[rows]
    target = c.short(findings.setup.target)

    def scatter(axes: Axes, values: Floats, label: str, slope: int) -> None:
        axes.scatter(predicted, values, areas, c.BLUE, alpha=0.45, linewidths=0)
        centre = float(actual.mean())
        axes.axline((centre, slope * centre), slope=slope, color=c.GREY, lw=1, ls="--")
        axes.set(xlabel=f"Predicted {target}", ylabel=label)
        c.plain_ticks(axes.xaxis)
        c.plain_ticks(axes.yaxis)

    sampled = (
        f"A sample of {len(rows):,} held-out" if len(rows) < len(held_out.actual) else "Held-out"
    )
    yield c.Chart(
        "predicted",
        "Actual against predicted",
        f"{sampled} rows{_first_repeat(held_out)}. A perfect model would put them all on the line."
        + " A point's area is its weight." * (held_out.weights is not None),
        lambda axes: scatter(axes, actual, f"Actual {target}", 1),
    )
    yield c.Chart(
        "residuals",
        "Residuals",
        "The same rows. A bend means that the model misses a pattern; a funnel, that its errors "
        "are larger for some rows than for others.",
        lambda axes: scatter(axes, actual - predicted, "Actual − predicted", 0),
    )


def _first_repeat(held_out: Predictions | None) -> str:
    return ", in the first repeat" if held_out and len(held_out.folds) > 1 else ""
