"""Figures of stored curves: against a parameter, the number of features, or the rows."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import compress, cycle, pairwise
from typing import Any

from matplotlib.axes import Axes
from matplotlib.ticker import FixedLocator

from automl_core.account.numbers import capitalised
from automl_core.analysis.learning import WHOLE_SEARCH
from automl_core.core.outcome import MetricInfo
from automl_core.core.records import CurvePoint
from automl_core.report.curves import axis_name, line, metric_of
from automl_core.report.features import sizes_meaning
from automl_core.report.figures import chart as c
from automl_core.report.findings import Findings


def fitting(findings: Findings) -> Iterator[c.Chart]:
    """The best trial's training and inner scores as one thing varies."""
    for kind in ("path", "features"):
        points = [point for point in findings.curve(kind) if point.metric == findings.metric.name]
        if len({point.x for point in points}) > 1 and not findings.prespecified:
            yield _fitting(findings, points)


def _fitting(findings: Findings, points: list[CurvePoint]) -> c.Chart:
    first, winner = points[0], findings.choice.trials[0]
    chosen = winner.size if first.axis == "k" else winner.candidate.params[first.axis]

    def draw(axes: Axes) -> None:
        _plot(axes, line(points, "training"), c.AMBER, "Training", ls=":", mfc="white")
        _plot(axes, line(points, "inner"), c.AMBER, "Inner")
        axes.axvline(float(chosen or 0), color=c.INK, lw=0.8, ls="--", label="Choice")
        _axes(axes, points, findings.metric, "more flexible →")
        c.legend(axes, 3)

    name = axis_name(first.axis)
    caption = f"{first.model}, with all else as chosen. The band is the inner score's interval."
    file = "feature_count" if first.axis == "k" else "path"
    return c.Chart(file, f"Fit against {name}", caption, draw)


def sizes(findings: Findings) -> Iterator[c.Chart]:
    points, whole = findings.curve("size"), findings.run.estimate
    if len(points) < 2 or whole is None:
        return

    def draw(axes: Axes) -> None:
        _plot(axes, points, c.BLUE, "Held-out")
        axes.axhline(whole.value, color=c.GREY, lw=1, ls="--", label="Whole search")
        _axes(axes, [*points, replace(points[-1], **vars(whole))], findings.metric)
        c.legend(axes)

    caption = f"The band is the interval. {sizes_meaning(bool(findings.summary.simple))}"
    yield c.Chart("sizes", "How many features are needed", caption, draw)


def learning(findings: Findings) -> Iterator[c.Chart]:
    """The whole search, the families together, then each family, all on one scale."""
    points = [p for p in findings.curve("learning") if p.series in ("training", "held_out")]
    if not points:
        return
    yield _learning(WHOLE_SEARCH, points, findings.metric)
    families = [name for name in dict.fromkeys(p.model for p in points) if name != WHOLE_SEARCH]
    if len(families) > 1:
        yield _together(families, points, findings.metric)
        yield from (_learning(model, points, findings.metric) for model in families)


def _together(families: list[str], points: list[CurvePoint], metric: MetricInfo) -> c.Chart:
    def draw(axes: Axes) -> None:
        for place, (model, marker) in enumerate(zip(families, cycle("os^Dv<>"))):
            x, y = _xy(line(points, "held_out", model))
            axes.plot(x, y, color=f"C{place}", marker=marker, lw=1.2, label=c.short(model, 20))
        _axes(axes, points, metric)
        c.legend(axes)

    caption = "Held-out scores. Their intervals are in the next figures."
    height = 2.6 + 0.09 * len(families)
    return c.Chart("learning-families", "The families together", caption, draw, height)


def _learning(model: str, points: list[CurvePoint], metric: MetricInfo) -> c.Chart:
    def draw(axes: Axes) -> None:
        _plot(axes, line(points, "held_out", model), c.BLUE, "Held-out")
        _plot(axes, line(points, "training", model), c.AMBER, "Training", ls=":", mfc="white")
        if model != WHOLE_SEARCH:
            x, y = _xy(line(points, "held_out", WHOLE_SEARCH))
            axes.plot(x, y, color=c.GREY, lw=1, label="Whole search")
        _axes(axes, points, metric)
        c.legend(axes, 3)

    if model != WHOLE_SEARCH:
        return c.Chart(f"learning_{model}", model, "", draw, 2.3)
    caption = (
        "The search was repeated on samples of the rows, and scored on rows that it never saw. "
        "The band is the interval. Training scores are optimistic."
    )
    return c.Chart("learning", "Learning curve of the whole search", caption, draw)


def bias_variance(findings: Findings) -> Iterator[c.Chart]:
    if not (points := findings.curve("bias_variance")):
        return

    def draw(axes: Axes) -> None:
        _plot(axes, line(points, "held_out"), c.BLUE, "Total")
        _plot(axes, line(points, "bias"), c.INK, "Bias² + noise", marker="s", lw=1.1, ms=3)
        _plot(axes, line(points, "variance"), c.PLUM, "Variance", marker="^", lw=1.1)
        _axes(axes, points, metric_of(points, findings.setup))
        c.legend(axes, 3)

    caption = (
        f"Pairs of {points[0].model} models were fitted to separate rows, and predicted rows that "
        "neither saw. Variance is their disagreement; the error that they share is bias and noise."
    )
    yield c.Chart("bias_variance", "Bias against variance", caption, draw)


def _xy(points: Sequence[CurvePoint]) -> tuple[list[float], list[float]]:
    return [point.x for point in points], [point.value for point in points]


def _plot(axes: Axes, points: Sequence[CurvePoint], colour: str, label: str, **style: Any) -> None:
    x, y = _xy(points)
    axes.plot(x, y, color=colour, label=label, **{"marker": "o", **style})
    low, high = ([getattr(point, end) for point in points] for end in ("low", "high"))
    if None not in low:
        axes.fill_between(x, low, high, color=colour, alpha=0.13, lw=0)


def _axes(
    axes: Axes, points: Sequence[CurvePoint], metric: MetricInfo, direction: str = ""
) -> None:
    """The x axis runs in the order of the points, which is from the simplest model."""
    first, x = points[0], list(dict.fromkeys(point.x for point in points))
    if 0 < 7 * min(x) < max(x):
        axes.set_xscale("log")
    c.plain_ticks(axes.xaxis)
    if len(x) <= 6 and all(value % 1 == 0 for value in x):
        at = axes.xaxis.get_transform().transform(sorted(x))
        roomy = [b - a > 0.09 * (at[-1] - at[0]) for a, b in pairwise(at)]
        axes.xaxis.set_major_locator(FixedLocator([*compress(sorted(x), roomy), max(x)]))
    axes.xaxis.set_inverted(x[0] > x[-1])
    name = capitalised(axis_name(first.axis).removeprefix("the "))
    axes.set_xlabel(f"{name} ({direction})" if direction else name)

    # One wild point must not flatten the rest. No share or Brier score is wild: none passes 2.
    values = sorted(abs(point.value) for point in points)
    reach = max(10 * values[len(values) * 3 // 4], 2.0)
    ends = [end for p in points for end in (p.value, p.low, p.high) if end is not None]
    low, high = max(min(ends), -reach), min(max(ends), reach)
    margin = 0.05 * (high - low) or 0.05
    axes.set_ylim(low - margin, high + margin)
    c.score_axis(axes.yaxis, metric)
