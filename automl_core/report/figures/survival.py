"""Figures of held-out risks of an event."""

from collections.abc import Iterator

import numpy as np
from matplotlib.axes import Axes
from scipy.special import ndtri

from automl_core.account.numbers import percent
from automl_core.account.telling import horizon_of
from automl_core.core.arrays import Floats, Targets, quantiles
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


def risk_groups(held_out: Predictions, count: int) -> dict[int, Predictions]:
    """Groups of about equal size, numbered from the lowest risks. Equal risks stay together."""
    risks = held_out.predicted[0]
    places = np.searchsorted(quantiles(risks, np.arange(1, count) / count, held_out.weights), risks)
    return {place: held_out.take(places == place) for place in np.unique(places).tolist()}


def observed_risk(
    y: Targets, time: float, confidence: float, weights: Floats | None = None
) -> tuple[float, float, float]:
    """Kaplan-Meier's risk, with Greenwood's interval on the scale log(−log(1 − risk)).

    Under weights, each event adds its own to the variance. With no event, or no survivor, the
    interval is the exact binomial one.
    """
    [risk], tail = kaplan_meier(y, [time], weights).tolist(), (1 - confidence) / 2
    weights = np.ones(len(y)) if weights is None else weights
    happened = y["event"] & (y["time"] <= time)
    if risk in (0, 1):
        known = weights[happened if risk else y["time"] >= time]
        end = tail ** (known @ known / known.sum() ** 2)
        return (1.0, end, 1.0) if risk else (0.0, 0.0, 1 - end)
    moments, at = np.unique(y["time"][happened], return_inverse=True)
    events, squares = (np.bincount(at, weights[happened] ** power) for power in (1, 2))
    order = np.argsort(y["time"])
    rows = np.cumsum(weights[order][::-1])[::-1][np.searchsorted(y["time"][order], moments)]
    error = np.sqrt((squares / (rows * (rows - events))).sum()) / -np.log1p(-risk)
    low, high = 1 - (1 - risk) ** np.exp(ndtri(tail) * error * np.array([1, -1]))
    return risk, low, high


def _observed(group: Predictions, time: float) -> tuple[float, float, float]:
    return observed_risk(group.actual, time, group.sampling.confidence, group.weights)


def _risk_groups(findings: Findings, held_out: Predictions) -> c.Chart:
    y, horizon = held_out.actual, held_out.times[-1]
    groups, end = risk_groups(held_out, len(GROUPS)), y["time"].max()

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
        for line, (place, group) in enumerate(groups.items(), 1):
            name, colour, style = GROUPS[place]
            times = np.linspace(0, group.actual["time"].max(), POINTS)
            free = 1 - kaplan_meier(group.actual, times, group.weights)
            axes.step(times, free, where="post", color=colour, ls=style, label=f"{name} risk")
            coarse = times[:: POINTS // BAND_POINTS]
            ends = [_observed(group, time)[1:] for time in coarse]
            axes.fill_between(coarse, *(1 - np.transpose(ends)), color=colour, alpha=0.15, lw=0)
            write(name, 0, line, left=True)
            for tick, rows in zip(ticks, at_risk(group.actual, ticks), strict=True):
                write(f"{rows:,}", tick, line)
        c.legend(axes, 3)

    caption = (
        f"Kaplan-Meier curves of held-out rows, in thirds by predicted risk{_repeat(held_out)}. "
        f"Each band is a {percent(held_out.sampling.confidence)} interval at that time. The "
        f"vertical line is the horizon, {horizon_of(findings.setup)}."
    )
    return c.Chart("risk_groups", "Risk groups", caption, draw, 3.9)


def _calibration(findings: Findings, held_out: Predictions) -> c.Chart:
    y, horizon = held_out.actual, held_out.times[-1]
    events = (y["event"] & (y["time"] <= horizon)).sum()
    every = risk_groups(held_out, int(np.clip(events // EVENTS_PER_BIN, 3, 10))).values()
    known = [
        group
        for group in every
        if at_risk(group.actual, [horizon]) or kaplan_meier(group.actual, [horizon]) == 1
    ]

    def draw(axes: Axes) -> None:
        axes.plot([0, 1], [0, 1], color=c.GREY, lw=1, ls="--")
        for group in known:
            given, (risk, *ends) = (
                group.sampling.mean(group.predicted[0]),
                _observed(group, horizon),
            )
            axes.plot([given, given], ends, color=c.BLUE, lw=1.2, alpha=0.5)
            axes.plot(given, risk, "o", ms=5, color=c.BLUE)
        axes.set(xlim=(-0.04, 1.04), ylim=(-0.04, 1.04))
        c.share_axis(axes.xaxis, f"Predicted risk by {c.short(horizon_of(findings.setup))}")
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
