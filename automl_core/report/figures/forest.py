"""The forest plot of a prespecified model: each ratio or coefficient with its interval."""

import math
from collections.abc import Iterator

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import FixedLocator

from automl_core.account.numbers import capitalised, number, percent
from automl_core.core.equation import Term
from automl_core.core.recipe import Recipe
from automl_core.report.figures import chart as c
from automl_core.report.findings import Findings

MOST = 30
FURTHEST = math.log(1000)  # of a ratio from 1, on the axis


def forest(findings: Findings) -> Iterator[c.Chart]:
    equation = findings.equation.equation if findings.equation else None
    if not (equation and equation.level):
        return
    lines = [
        (_name(term, step, label if equation.labels[1:] else ""), step * np.array(ends))
        for term, step in ((term, _step(term, findings.recipe)) for term in equation.terms)
        if term.low and term.high and term.feature not in equation.curved
        for label, *ends in zip(
            equation.labels or [""], term.coefficients, term.low, term.high, strict=True
        )
        if ends[1] < ends[2]
    ]
    if not lines:
        return
    scores, ratio = np.array([ends for _, ends in lines[:MOST]]), equation.link.ratio
    values = np.exp(scores.clip(-700, 700)) if ratio else scores
    drawn = np.exp(scores.clip(-FURTHEST, FURTHEST)) if ratio else scores
    names = [
        "{}\n{} ({} to {})".format(name, *map(number, ends))
        for (name, _), ends in zip(lines, values, strict=False)
    ]

    def draw(axes: Axes) -> None:
        rows = range(len(names))
        axes.axvline(1 if ratio else 0, color=c.GREY, lw=0.8)
        axes.hlines(rows, drawn[:, 1], drawn[:, 2], color=c.SLATE)
        axes.plot(drawn[:, 0], rows, "s", color=c.SLATE, ms=5)
        axes.set(xscale="log" if ratio else "linear", xlabel=capitalised(ratio or "coefficient"))
        c.name_rows(axes, names)
        c.plain_ticks(axes.xaxis)
        if ratio:
            axes.xaxis.set_major_locator(FixedLocator(_ticks(*axes.get_xlim())))

    caption = (
        f"Each with its {percent(equation.level)} interval, and adjusted for all the others. A "
        "level is against the commonest. An association is no proof of cause."
    )
    caption += " A feature with a spline has a curve instead." * bool(equation.curved)
    caption += f" These are the first {MOST} of {len(lines):,}." * (len(lines) > MOST)
    title = f"{capitalised(ratio or 'coefficient')}s, with intervals"
    yield c.Chart("coefficients", title, caption, draw, c.rows_height(len(names), names))


def _step(term: Term, recipe: Recipe) -> float:
    """A power of ten up to about a number's standard deviation, so that lines compare."""
    if term.kind != "number" or term.binary or not term.sd:
        return 1.0
    whole = all(end % 1 == 0 for end in recipe.ranges.get(term.feature, [0.5]))  # as codes are
    return max(10.0 ** math.floor(math.log10(1.5 * term.sd)), float(whole))


def _name(term: Term, step: float, label: str) -> str:
    name = f"{term.feature}: {term.case}" if term.case else term.feature
    name += f", per {step:,g}" * (term.kind == "number" and not term.binary)
    return c.wrapped(name + f", for {label}" * bool(label), 22)


def _ticks(low: float, high: float) -> list[float]:
    """Round ratios between these, the roundest first, each a sixth of the axis from the others."""
    ticks: list[float] = []
    for x in (1, 10, 0.1, 100, 0.01, 2, 0.5, 5, 0.2, 3, 0.3, 1.5, 0.7, 1.2, 0.8, 1.1, 0.9):
        gaps = (abs(math.log(x / other)) for other in ticks)
        if low <= x <= high and min(gaps, default=math.inf) > math.log(high / low) / 6:
            ticks.append(x)
    return ticks
