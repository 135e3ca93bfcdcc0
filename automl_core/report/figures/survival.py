"""Figures of held-out risks of an event."""

from collections.abc import Iterator

import numpy as np
from scipy.special import ndtri

from automl_core.account.numbers import percent
from automl_core.account.telling import horizon_of
from automl_core.core.arrays import Floats, Targets, quantiles
from automl_core.core.records import Estimate
from automl_core.report.figures import chart as c
from automl_core.stats.predictions import Predictions
from automl_core.store.runs import Setup
from automl_core.tasks.censoring import at_risk, kaplan_meier

GROUPS = (("Low", "#7fb2e0", ":"), ("Middle", c.BLUE, "--"), ("High", "#0b2f52", "-"))
POINTS = 401  # of a curve
BAND_POINTS = 100
EVENTS_PER_BIN = 15


def survival_charts(held_out: Predictions, setup: Setup) -> Iterator[c.Chart]:
    yield _kaplan_meier(held_out, setup)
    if at_risk(held_out.actual, held_out.times[-1:]):  # else no risk by then was observed
        yield _calibration(held_out, setup)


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


def _observed(group: Predictions, time: float) -> Estimate:
    return Estimate(*observed_risk(group.actual, time, group.sampling.confidence, group.weights))


def _kaplan_meier(held_out: Predictions, setup: Setup) -> c.Chart:
    axes, end = c.new_axes(3.9, c.short(setup.target, 40)), held_out.actual["time"].max()
    axes.set(xlim=(0, end), ylim=(0, 1.02))
    c.share_axis(axes.yaxis, "Event-free")
    axes.axvline(held_out.times[-1], color=c.GREY, lw=0.8)
    ticks = [tick for tick in axes.get_xticks() if 0 <= tick <= end]

    def write(text: str, line: int, time: float | None = None) -> None:
        """A cell of the table below the plot: under a time, or at the start of its line."""
        shift, side = (-52, "left") if time is None else (0, "center")
        offset = shift, -46 - 12 * line
        axes.annotate(text, (time or 0, 0), offset, textcoords="offset points", ha=side, size=8.5)

    write("Number at risk", 0)
    for line, (place, group) in enumerate(risk_groups(held_out, len(GROUPS)).items(), 1):
        name, colour, style = GROUPS[place]
        times = np.linspace(0, group.actual["time"].max(), POINTS)
        free = 1 - kaplan_meier(group.actual, times, group.weights)
        axes.step(times, free, where="post", color=colour, ls=style, label=f"{name} risk")
        coarse = times[:: POINTS // BAND_POINTS]
        band = [_observed(group, time) for time in coarse]
        low, high = [1 - risk.high for risk in band], [1 - risk.low for risk in band]
        axes.fill_between(coarse, low, high, color=colour, alpha=0.15, lw=0)
        write(name, line)
        for tick, rows in zip(ticks, at_risk(group.actual, ticks), strict=True):
            write(f"{rows:,}", line, tick)
    c.legend(axes, 3)
    caption = (
        "Kaplan-Meier curves of held-out rows, in thirds by predicted risk"
        f"{c.first_repeat(held_out)}. Each band is a {percent(held_out.sampling.confidence)} "
        f"interval at that time. The vertical line is the horizon, {horizon_of(setup)}."
    )
    return c.Chart("risk_groups", "Risk groups", caption, axes)


def _calibration(held_out: Predictions, setup: Setup) -> c.Chart:
    y, horizon = held_out.actual, held_out.times[-1]
    events = (y["event"] & (y["time"] <= horizon)).sum()
    every = risk_groups(held_out, int(np.clip(events // EVENTS_PER_BIN, 3, 10))).values()
    axes = c.square_axes(f"Predicted risk by {c.short(horizon_of(setup))}", "Kaplan-Meier risk")
    left_out = ""
    for group in every:
        if at_risk(group.actual, [horizon]) or kaplan_meier(group.actual, [horizon]) == 1:
            predicted = group.sampling.mean(group.predicted[0])
            c.observed_point(axes, predicted, _observed(group, horizon))
        else:
            left_out = " A group in which no row was followed to the horizon is left out."
    caption = (
        f"Held-out rows in {len(every)} groups of equal size by predicted risk"
        f"{c.first_repeat(held_out)}. Points near the diagonal mean that a risk can be taken at "
        f"face value, and a long interval proves little.{left_out}"
    )
    return c.Chart("calibration", "Calibration at the horizon", caption, axes)
