"""Forest plots: each site's, subgroup's or period's score beside that of all the rows."""

from collections.abc import Iterator, Sequence

from matplotlib.axes import Axes

from automl_core.account.numbers import capitalised
from automl_core.core.outcome import MetricInfo, Subgroup
from automl_core.core.records import Estimate
from automl_core.report.cohorts import subgroup_metrics
from automl_core.report.figures import chart as c
from automl_core.report.findings import Findings

MOST_LEVELS = 30


def forests(findings: Findings) -> Iterator[c.Chart]:
    """They are named by the column's place, since a file cannot have any name."""
    outcome = findings.outcome
    for place, (column, levels) in enumerate(outcome.by_column.items(), 1):
        for number, metric in enumerate(subgroup_metrics(outcome, findings.setup.metrics)):
            scored = [own for own in levels if metric.name in own.estimates]
            if scored and (pooled := outcome.estimates.get(metric.name)):
                name = f"forest_{place}{'_ranking' * bool(number)}"
                yield _forest(name, column, scored, metric, pooled)


def _forest(
    name: str, column: str, levels: Sequence[Subgroup], metric: MetricInfo, pooled: Estimate
) -> c.Chart:
    largest = {own.level for own in sorted(levels, key=lambda own: -own.rows)[:MOST_LEVELS]}
    shown = [own for own in levels if own.level in largest]
    names = [*c.distinct([own.level for own in shown], 18), "All"]
    most = max(own.rows for own in shown)

    def draw(axes: Axes) -> None:
        axes.axvline(pooled.value, color=c.INK, lw=0.8, ls=":")
        for row, own in enumerate(shown):
            found, size = own.estimates[metric.name], 3 + 5 * (own.rows / most) ** 0.5
            axes.plot([found.low, found.high], [row, row], color=c.BLUE, solid_capstyle="butt")
            axes.plot(found.value, row, "s", ms=size, color=c.BLUE)
            if metric.name in own.baseline:
                axes.plot(own.baseline[metric.name], row, "x", ms=5, color=c.GREY)
        ends = [pooled.low, pooled.value, pooled.high, pooled.value]
        axes.fill(ends, [len(shown) + step for step in (0, 0.25, 0, -0.25)], color=c.INK, lw=0)
        c.name_rows(axes, names)
        c.score_axis(axes.xaxis, metric)

    caption = (
        "Larger squares hold more rows, and a cross is that level's baseline. The diamond spans "
        "the interval of all the rows. Among many levels, one may stand apart by chance."
    )
    if len(shown) < len(levels):
        caption += f" These are the {len(shown)} largest of {len(levels)}."
    title = f"{capitalised(str(metric))} by {c.short(column, 40)}"
    return c.Chart(name, title, caption, draw, c.rows_height(len(names), names))
