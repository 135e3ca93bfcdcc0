"""Figures of held-out risks of an event."""

from collections.abc import Iterator

import numpy as np
from matplotlib.axes import Axes
from scipy.special import ndtri

from automl_core.account.numbers import percent
from automl_core.account.telling import horizon_of
from automl_core.core.arrays import Floats, Ints, Targets
from automl_core.report.figures import chart as c
from automl_core.report.findings import Findings
from automl_core.stats.predictions import Predictions
from automl_core.tasks.censoring import at_risk, kaplan_meier

GROUPS = (("Low", "#7fb2e0", ":"), ("Middle", c.BLUE, "--"), ("High", "#0b2f52", "-"))
POINTS = 401  # of a curve
BAND_POINTS = 100
EVENTS_PER_BIN = 15


def risks(findings: Findings) -> Iterator[c.Chart]:
    if (held_out := findings.predictions) and held_out.times:
        yield _risk_groups(findings, held_out)
        if at_risk(held_out.actual, held_out.times[-1:]):  # else no risk by then was observed
            yield _calibration(findings, held_out)


def risk_groups(risks: Floats, count: int) -> Ints:
    """(rows,) groups from 0, of about equal size. Equal risks stay together."""
    return np.searchsorted(np.quantile(risks, np.arange(1, count) / count), risks)


def observed_risk(y: Targets, time: float, confidence: float) -> tuple[float, float, float]:
    """Kaplan-Meier's risk, with Greenwood's interval on the scale log(−log(1 − risk)).

    With no event, or no survivor, the interval is the exact binomial one.
    """
    [risk], tail = kaplan_meier(y, [time]).tolist(), (1 - confidence) / 2
    if risk == 0:
        return 0.0, 0.0, 1 - tail ** (1 / at_risk(y, [time])[0])
    moments, events = np.unique(y["time"][y["event"] & (y["time"] <= time)], return_counts=True)
    if risk == 1:
        return 1.0, tail ** (1 / events.sum()), 1.0
    rows = at_risk(y, moments)
    error = np.sqrt((events / (rows * (rows - events))).sum()) / -np.log1p(-risk)
    low, high = 1 - (1 - risk) ** np.exp(ndtri(tail) * error * np.array([1, -1]))
    return risk, low, high


def _risk_groups(findings: Findings, held_out: Predictions) -> c.Chart:
    y, horizon = held_out.actual, held_out.times[-1]
    groups, end = risk_groups(held_out.predicted[0], len(GROUPS)), y["time"].max()

    def draw(axes: Axes) -> None:
        axes.set(xlim=(0, end), ylim=(0, 1.02))
        c.share_axis(axes.yaxis, "Event-free")
        c.plain_ticks(axes.xaxis)
        axes.set_xlabel(c.short(findings.setup.target, 40))
        axes.axvline(horizon, color=c.GREY, lw=0.8)
        ticks = [tick for tick in axes.get_xticks() if 0 <= tick <= end]

        def write(text: str, x: float, line: int, left: bool = False) -> None:
            offset, side = (-52 * left, -46 - 12 * line), "left" if left else "center"
            axes.annotate(text, (x, 0), offset, textcoords="offset points", ha=side, size=8.5)

        write("Number at risk", 0, 0, left=True)
        for line, number in enumerate(np.unique(groups), 1):
            (name, colour, style), group = GROUPS[number], y[groups == number]
            times = np.linspace(0, group["time"].max(), POINTS)
            free = 1 - kaplan_meier(group, times)
            axes.step(times, free, where="post", color=colour, ls=style, label=f"{name} risk")
            coarse = times[:: POINTS // BAND_POINTS]
            ends = [observed_risk(group, time, held_out.sampling.confidence)[1:] for time in coarse]
            axes.fill_between(coarse, *(1 - np.transpose(ends)), color=colour, alpha=0.15, lw=0)
            write(name, 0, line, left=True)
            for tick, rows in zip(ticks, at_risk(group, ticks), strict=True):
                write(f"{rows:,}", tick, line)
        c.legend(axes, 3)

    caption = (
        f"Kaplan-Meier curves of held-out rows, in thirds by predicted risk{_repeat(held_out)}. "
        f"Each band is a {percent(held_out.sampling.confidence)} interval at that time. The "
        f"vertical line is the horizon, {horizon_of(findings.setup)}."
    )
    return c.Chart("risk_groups", "Risk groups", caption, draw, 3.9)


def _calibration(findings: Findings, held_out: Predictions) -> c.Chart:
    y, horizon, given = held_out.actual, held_out.times[-1], held_out.predicted[0]
    events = (y["event"] & (y["time"] <= horizon)).sum()
    bins = risk_groups(given, int(np.clip(events // EVENTS_PER_BIN, 3, 10)))
    every = [bins == number for number in np.unique(bins)]
    known = [r for r in every if at_risk(y[r], [horizon]) or kaplan_meier(y[r], [horizon]) == 1]

    def draw(axes: Axes) -> None:
        axes.plot([0, 1], [0, 1], color=c.GREY, lw=1, ls="--")
        for rows in known:
            risk, *ends = observed_risk(y[rows], horizon, held_out.sampling.confidence)
            axes.plot([given[rows].mean()] * 2, ends, color=c.BLUE, lw=1.2, alpha=0.5)
            axes.plot(given[rows].mean(), risk, "o", ms=5, color=c.BLUE)
        axes.set(xlim=(-0.04, 1.04), ylim=(-0.04, 1.04))
        c.share_axis(axes.xaxis, f"Predicted risk by {horizon:g}")
        c.share_axis(axes.yaxis, "Kaplan-Meier risk")

    caption = (
        f"Held-out rows in {len(every)} groups of equal size by predicted risk{_repeat(held_out)}. "
        "Points near the diagonal mean that a risk can be taken at face value, and a long "
        "interval proves little."
    )
    if len(known) < len(every):
        caption += " A group in which no row was followed to the horizon is left out."
    return c.Chart("calibration", "Calibration at the horizon", caption, draw, 3.2)


def _repeat(held_out: Predictions) -> str:
    return ", in the first repeat" * (len(held_out.folds) > 1)
