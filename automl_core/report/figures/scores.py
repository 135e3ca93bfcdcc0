"""Figures of a run's scores: side by side, by family, on shuffled labels and trial by trial."""

from collections.abc import Iterator

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from automl_core.core.records import Estimate
from automl_core.report import terminal as t
from automl_core.report.figures import chart as c
from automl_core.report.findings import Findings
from automl_core.report.wording import score_lines


def side_by_side(findings: Findings) -> Iterator[c.Chart]:
    lines, metric = score_lines(findings.summary, findings.account), findings.metric

    def draw(axes: Axes) -> None:
        for row, line in enumerate(lines):
            if line.estimate:
                _interval(axes, row, line.estimate, c.BLUE)
            elif line.optimistic:
                axes.plot(line.value, row, "o", ms=7, color=c.AMBER, mfc="white", mew=1.5)
            else:
                axes.plot(line.value, row, "s", ms=6, color=c.GREY)
            text = t.score(metric, line.value)
            axes.annotate(text, (line.value, row), (0, 7), textcoords="offset points", ha="center")
        c.name_rows(axes, [x.name + ("\n(optimistic)" if x.optimistic else "") for x in lines])
        axes.margins(x=0.12)
        c.score_axis(axes.xaxis, metric)

    if lines:
        yield c.Chart("scores", "The scores, side by side", "", draw, 0.7 + 0.45 * len(lines))


def families(findings: Findings) -> Iterator[c.Chart]:
    leaderboard = findings.outcome.leaderboard

    def draw(axes: Axes) -> None:
        for row, ranking in enumerate(leaderboard):
            _interval(axes, row, ranking.estimate, c.BLUE if ranking.tied else c.GREY)
        c.name_rows(axes, [c.short(ranking.model) for ranking in leaderboard])
        c.score_axis(axes.xaxis, findings.metric, "nested ")

    caption = (
        "Each family's best trial in every outer fold, scored on that fold's held-out rows. Blue "
        "families cannot be told from the top one; grey ones are clearly worse."
    )
    if len(leaderboard) > 1:
        title = "Model families, with intervals"
        yield c.Chart("families", title, caption, draw, c.rows_height(len(leaderboard)) + 0.3)


def shuffles(findings: Findings) -> Iterator[c.Chart]:
    scores, estimate = findings.shuffled, findings.run.estimate
    if not (scores and estimate):
        return

    def draw(axes: Axes) -> None:
        ends = [*scores, estimate.value]
        axes.hist(scores, 30, range=(min(ends), max(ends)), color=c.GREY, label="Shuffled labels")
        axes.axvline(estimate.value, color=c.BLUE, label="Real labels")
        axes.set_ylabel("Shuffles")
        axes.yaxis.set_major_locator(MaxNLocator(4, integer=True))
        c.score_axis(axes.xaxis, findings.metric, "nested ")
        c.legend(axes)

    caption = (
        f"The whole run was repeated on {t.count(len(scores), 'shuffle')} of the labels: "
        f"p = {findings.p_value:.3g}. That many can give no p below {1 / (len(scores) + 1):.3g}."
    )
    yield c.Chart("shuffles", "Against chance", caption, draw, 2.6)


def history(findings: Findings) -> Iterator[c.Chart]:
    scores = {trial.number: trial.inner.value for trial in findings.history if trial.inner}
    metric, winners = findings.selection, [w.number for w in findings.choice.trials]

    def draw(axes: Axes) -> None:
        numbers, values, sign = list(scores), np.array([*scores.values()]), metric.sign
        best = sign * np.minimum.accumulate(sign * values)
        axes.plot(numbers, values, "o", color=c.AMBER, mfc="white", label="Trial")
        axes.step(numbers, best, where="post", color=c.AMBER, lw=1.2, label="Best so far")
        axes.plot(winners, [scores[n] for n in winners], "*", ms=11, color=c.INK, label="Choice")
        if 0 < 50 * values.min() < values.max():
            axes.set_yscale("log")
        axes.set_xlabel("Trial of the final search")
        axes.xaxis.set_major_locator(MaxNLocator(6, integer=True))
        c.score_axis(axes.yaxis, metric, "inner ")
        c.legend(axes, 3)

    caption = (
        "Each trial is one model with its settings and features, scored on the inner folds. The "
        "best of many such scores is optimistic."
    )
    if not findings.prespecified:
        yield c.Chart("history", "The search, trial by trial", caption, draw)


def _interval(axes: Axes, row: int, estimate: Estimate, colour: str) -> None:
    axes.plot([estimate.low, estimate.high], [row, row], color=colour, lw=2, solid_capstyle="butt")
    axes.plot(estimate.value, row, "o", ms=7, color=colour)
