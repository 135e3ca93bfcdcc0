"""Figures of stored curves: against a parameter, the number of features, or the rows."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import cycle
from typing import Any

from matplotlib.axes import Axes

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
    for kind, name in (("path", "path"), ("features", "feature_count")):
        points = [point for point in findings.curve(kind) if point.metric == findings.metric.name]
        if len({point.x for point in points}) < 2 or findings.prespecified:
            continue
        first, winner = points[0], findings.choice.trials[0]
        chosen = winner.size if first.axis == "k" else winner.candidate.params[first.axis]
        axes = _axes(points, findings.metric, note=" (more flexible →)")
        _plot(axes, line(points, "training"), c.AMBER, "Training", ls=":", mfc="white")
        _plot(axes, line(points, "inner"), c.AMBER, "Inner")
        axes.axvline(float(chosen or 0), color=c.INK, lw=0.8, ls="--", label="Choice")
        c.legend(axes, 3)
        caption = f"{first.model}, with all else as chosen. The band is the inner score's interval."
        yield c.Chart(name, f"Fit against {axis_name(first.axis)}", caption, axes)


def sizes(findings: Findings) -> Iterator[c.Chart]:
    points, whole = findings.curve("size"), findings.run.estimate
    if len(points) < 2 or whole is None:
        return
    axes = _axes([*points, replace(points[-1], **vars(whole))], findings.metric)
    _plot(axes, points, c.BLUE, "Held-out")
    axes.axhline(whole.value, color=c.GREY, lw=1, ls="--", label="Whole search")
    c.legend(axes)
    caption = f"The band is the interval. {sizes_meaning(findings.summary)}"
    yield c.Chart("sizes", "How many features are needed", caption, axes)


def learning(findings: Findings) -> Iterator[c.Chart]:
    """The whole search, the families together, then each family, all on one scale."""
    points = [p for p in findings.curve("learning") if p.series in ("training", "held_out")]
    if not points:
        return
    caption = (
        "The search was repeated on samples of the rows, and scored on rows that it never saw. "
        "The band is the interval. Training scores are optimistic."
    )
    axes = _learning(WHOLE_SEARCH, points, findings.metric, 3.0)
    yield c.Chart("learning", "Learning curve of the whole search", caption, axes)
    families = [name for name in dict.fromkeys(p.model for p in points) if name != WHOLE_SEARCH]
    if len(families) < 2:
        return
    axes = _axes(points, findings.metric, 2.6 + 0.09 * len(families))
    for place, (model, marker) in enumerate(zip(families, cycle("os^Dv<>"))):
        held_out = line(points, "held_out", model)
        _plot(axes, held_out, f"C{place}", c.short(model, 20), band=False, marker=marker, lw=1.2)
    c.legend(axes)
    caption = "Held-out scores. Their intervals are in the next figures."
    yield c.Chart("learning-families", "The families together", caption, axes)
    for model in families:
        axes = _learning(model, points, findings.metric, 2.3)
        yield c.Chart(f"learning_{model}", model, "", axes)


def _learning(model: str, points: list[CurvePoint], metric: MetricInfo, height: float) -> Axes:
    axes = _axes(points, metric, height)
    _plot(axes, line(points, "held_out", model), c.BLUE, "Held-out")
    _plot(axes, line(points, "training", model), c.AMBER, "Training", ls=":", mfc="white")
    if model != WHOLE_SEARCH:
        whole = line(points, "held_out", WHOLE_SEARCH)
        _plot(axes, whole, c.GREY, "Whole search", band=False, marker="", lw=1)
    c.legend(axes, 3)
    return axes


def bias_variance(findings: Findings) -> Iterator[c.Chart]:
    if not (points := findings.curve("bias_variance")):
        return
    axes = _axes(points, metric_of(points, findings.setup))
    _plot(axes, line(points, "held_out"), c.BLUE, "Total")
    _plot(axes, line(points, "bias"), c.INK, "Bias² + noise", marker="s", lw=1.1, ms=3)
    _plot(axes, line(points, "variance"), c.PLUM, "Variance", marker="^", lw=1.1)
    c.legend(axes, 3)
    caption = (
        f"Pairs of {points[0].model} models were fitted to separate rows, and predicted rows that "
        "neither saw. Variance is their disagreement; the error that they share is bias and noise."
    )
    yield c.Chart("bias_variance", "Bias against variance", caption, axes)


def _plot(
    axes: Axes, curve: list[CurvePoint], colour: str, label: str, band: bool = True, **style: Any
) -> None:
    x = [point.x for point in curve]
    axes.plot(
        x, [point.value for point in curve], color=colour, label=label, **{"marker": "o", **style}
    )
    low, high = ([getattr(point, end) for point in curve] for end in ("low", "high"))
    if band and None not in low:
        axes.fill_between(x, low, high, color=colour, alpha=0.13, lw=0)


def _axes(
    points: Sequence[CurvePoint], metric: MetricInfo, height: float = 3.0, note: str = ""
) -> Axes:
    """A plot for these points. Its x runs in their order, which is from the simplest model."""
    x = list(dict.fromkeys(point.x for point in points))
    axes = c.new_axes(height, capitalised(axis_name(points[0].axis).removeprefix("the ")) + note)
    if 0 < 7 * min(x) < max(x):
        axes.set_xscale("log")
        c.plain_ticks(axes.xaxis)
    axes.update_datalim([(min(x), 0), (max(x), 0)])
    axes.autoscale_view()
    if len(x) <= 6 and all(value % 1 == 0 for value in x):
        c.spaced_ticks(axes.xaxis, sorted(x, reverse=True))
    axes.xaxis.set_inverted(x[0] > x[-1])

    # One wild point must not flatten the rest. No share or Brier score is wild: none passes 2.
    values = sorted(abs(point.value) for point in points)
    reach = max(10 * values[len(values) * 3 // 4], 2.0)
    ends = [end for p in points for end in (p.value, p.low, p.high) if end is not None]
    axes.set_ylim(c.padded(max(min(ends), -reach), min(max(ends), reach)))
    c.score_axis(axes.yaxis, metric)
    return axes
