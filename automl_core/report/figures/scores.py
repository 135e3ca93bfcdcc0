"""Figures of scores: side by side, by family, by site, on shuffled labels and trial by trial."""

from collections.abc import Iterator, Sequence

import numpy as np
from matplotlib.ticker import MaxNLocator

from automl_core.account.failures import Metrics, subgroup_metrics
from automl_core.account.numbers import capitalised, score
from automl_core.core.outcome import MetricInfo, Outcome, Subgroup
from automl_core.core.records import Estimate
from automl_core.report.figures import chart as c
from automl_core.report.findings import Findings
from automl_core.report.results import permutation_test
from automl_core.report.wording import score_lines

MOST_LEVELS = 30


def side_by_side(findings: Findings) -> Iterator[c.Chart]:
    if not (lines := score_lines(findings.summary, findings.account)):
        return
    names = [f"{line.name}\n(optimistic)" if line.optimistic else line.name for line in lines]
    axes = c.row_axes(names, extra=0.2)
    for row, line in enumerate(lines):
        if line.estimate:
            c.interval(axes, row, line.estimate, size=7)
        elif line.optimistic:
            axes.plot(line.value, row, "o", ms=7, color=c.AMBER, mfc="white", mew=1.5)
        else:
            axes.plot(line.value, row, "s", ms=6, color=c.GREY)
        text = score(findings.metric, line.value)
        axes.annotate(text, (line.value, row), (0, 7), textcoords="offset points", ha="center")
    axes.margins(x=0.12)
    c.score_axis(axes.xaxis, findings.metric)
    yield c.Chart("scores", "The scores, side by side", "", axes)


def families(findings: Findings) -> Iterator[c.Chart]:
    if len(leaderboard := findings.outcome.leaderboard) < 2:
        return
    axes = c.row_axes([c.short(ranking.model) for ranking in leaderboard], extra=0.3)
    for row, ranking in enumerate(leaderboard):
        c.interval(axes, row, ranking.estimate, c.BLUE if ranking.tied else c.GREY)
    c.score_axis(axes.xaxis, findings.metric, "nested ")
    caption = (
        "Each family's best trial in every outer fold, scored on that fold's held-out rows. Blue "
        "families cannot be told from the top one; grey ones are clearly worse."
    )
    yield c.Chart("families", "Model families, with intervals", caption, axes)


def forests(outcome: Outcome, metrics: Metrics) -> Iterator[c.Chart]:
    """Each level's score beside that of all rows. They are named by the column's place."""
    for place, levels in enumerate(outcome.by_column.values(), 1):
        names = f"forest_{place}", f"forest_{place}_ranking"
        for name, metric in zip(names, subgroup_metrics(outcome, metrics), strict=False):
            scored = [level for level in levels if metric.name in level.estimates]
            if scored and (pooled := outcome.estimates.get(metric.name)):
                yield _forest(name, scored, metric, pooled)


def _forest(name: str, levels: Sequence[Subgroup], metric: MetricInfo, pooled: Estimate) -> c.Chart:
    largest = sorted(levels, key=lambda level: -level.rows)[:MOST_LEVELS]
    shown = [level for level in levels if level in largest]
    axes = c.row_axes([*c.distinct([each.level for each in shown], 18), "All"])
    axes.axvline(pooled.value, color=c.INK, lw=0.8, ls=":")
    for row, level in enumerate(shown):
        size = 3 + 5 * (level.rows / largest[0].rows) ** 0.5
        c.interval(axes, row, level.estimates[metric.name], marker="s", size=size)
        if metric.name in level.baseline:
            axes.plot(level.baseline[metric.name], row, "x", ms=5, color=c.GREY)
    corners = [pooled.low, pooled.value, pooled.high, pooled.value]
    axes.fill(corners, [len(shown) + step for step in (0, 0.25, 0, -0.25)], color=c.INK, lw=0)
    c.score_axis(axes.xaxis, metric)
    caption = (
        "Larger squares hold more rows, and a cross is that level's baseline. The diamond spans "
        "the interval of all the rows. Among many levels, one may stand apart by chance."
    )
    title = f"{capitalised(str(metric))} by {c.short(levels[0].column, 40)}"
    return c.Chart(name, title, caption + c.largest(len(shown), len(levels)), axes)


def shuffles(findings: Findings) -> Iterator[c.Chart]:
    scores, estimate = findings.shuffled, findings.run.estimate
    if not (scores and estimate):
        return
    axes, ends = c.new_axes(2.6, y="Shuffles"), [*scores, estimate.value]
    axes.hist(scores, 30, range=(min(ends), max(ends)), color=c.GREY, label="Shuffled labels")
    axes.axvline(estimate.value, color=c.BLUE, label="Real labels")
    axes.yaxis.set_major_locator(MaxNLocator(4, integer=True))
    c.score_axis(axes.xaxis, findings.metric, "nested ")
    c.legend(axes)
    yield c.Chart("shuffles", "Against chance", permutation_test(findings), axes)


def history(findings: Findings) -> Iterator[c.Chart]:
    if findings.prespecified:
        return
    scores = {trial.number: trial.inner.value for trial in findings.history if trial.inner}
    metric, winners = findings.selection, [trial.number for trial in findings.choice.trials]
    numbers, values = list(scores), np.array([*scores.values()])
    best = metric.sign * np.minimum.accumulate(metric.sign * values)
    axes = c.new_axes(x="Trial of the final search")
    axes.plot(numbers, values, "o", color=c.AMBER, mfc="white", label="Trial")
    axes.step(numbers, best, where="post", color=c.AMBER, lw=1.2, label="Best so far")
    axes.plot(winners, [scores[n] for n in winners], "*", ms=11, color=c.INK, label="Choice")
    if 0 < 50 * values.min() < values.max():
        axes.set_yscale("log")
    axes.xaxis.set_major_locator(MaxNLocator(6, integer=True))
    c.score_axis(axes.yaxis, metric, "inner ")
    c.legend(axes, 3)
    caption = (
        "Each trial is one model with its settings and features, scored on the inner folds. The "
        "best of many such scores is optimistic."
    )
    yield c.Chart("history", "The search, trial by trial", caption, axes)
