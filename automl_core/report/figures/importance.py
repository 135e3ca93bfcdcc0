"""Figures of what the features are worth on held-out rows."""

from collections.abc import Iterator

from matplotlib.axes import Axes

from automl_core.report.features import importance_meaning, importance_scale
from automl_core.report.figures import chart as c
from automl_core.report.figures.features import MOST
from automl_core.report.findings import Findings


def importance(findings: Findings) -> Iterator[c.Chart]:
    """Of the final model, even where the other figures show the simple one."""
    measured = {f.name: f.importance for f in findings.final_features if f.importance}
    if not (shown := sorted(measured.items(), key=lambda pair: -pair[1].value)[:MOST]):
        return
    names, rows = [c.wrapped(name) for name, _ in shown], range(len(shown))
    values, lows, highs = zip(*((e.value, e.low, e.high) for _, e in shown), strict=True)

    def draw(axes: Axes) -> None:
        axes.axvline(0, color=c.GREY, lw=0.8)
        axes.hlines(rows, lows, highs, color=c.BLUE)
        axes.plot(values, rows, "o", color=c.BLUE)
        c.name_rows(axes, names)
        axes.set_xlabel(f"Fall in {importance_scale(findings.setup)}")
        c.plain_ticks(axes.xaxis)

    part = f"The {MOST} largest of {len(measured):,}. " if len(measured) > MOST else ""
    caption = part + importance_meaning(findings.final_features, findings.setup)
    height = c.rows_height(len(shown), names)
    yield c.Chart("importance", "Importance on held-out rows", caption, draw, height)
