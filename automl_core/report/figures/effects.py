"""Figures of each leading feature's effect, in the final model and in the simple one."""

from collections.abc import Iterator
from itertools import islice

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import FixedLocator, FuncFormatter
from scipy.special import expit, logit

from automl_core.account.telling import horizon_of
from automl_core.core.arrays import Floats
from automl_core.core.recipe import date_of
from automl_core.report.effects import Effect, effects
from automl_core.report.figures import chart as c
from automl_core.report.findings import Findings

LEADING = 6  # of the final model's features; the simple model's follow
MOST = 12
SURE = 0.001  # the axis ends this near to 0 or 1, unless all the risks are nearer
_TICKS = ((0.001, 0.01, 0.1, 0.5), (0.001, 0.005, 0.02, 0.05, 0.2, 0.5), (0.05, 0.1, 0.2, 0.3, 0.5))
_DATE = "%Y\n%m-%d"
_LINES = {"Final model": (c.SLATE, "-", "o"), "Simple model": (c.PLUM, "--", "D")}


def effect_charts(findings: Findings) -> Iterator[c.Chart]:
    """The most important first. They are named by place, since a file cannot have any name."""
    if not findings.predictors:
        return
    used = [feature for feature in findings.final_features if feature.in_model]
    used.sort(key=lambda feature: -feature.importance.value if feature.importance else 0)
    simple = findings.summary.simple.strongest if findings.summary.simple else ()
    dense = {*findings.recipe.named("numeric", "date", "categorical")}
    leading = [feature.name for feature in used if feature.name in dense][:LEADING]
    names = dict.fromkeys([*leading, *simple])
    found = list(islice(effects(findings.predictors, findings.recipe, names), MOST))
    ends = [float(end) for each in found for line in each.predictions.values() for end in line]
    for place, effect in enumerate(found, 1):
        yield _effect(f"effect_{place}", effect, (min(ends), max(ends)), findings)


def _effect(name: str, effect: Effect, ends: tuple[float, float], findings: Findings) -> c.Chart:
    """All share one scale, so that a weak effect looks weak."""
    setup, recipe, feature = findings.setup, findings.recipe, effect.feature
    apart = bool(effect.levels) or len(effect.values) == 2
    names = c.distinct(effect.levels or [f"{value:g}" for value in effect.values], 18)
    what = f"Predicted {c.short(setup.target)}"
    if effect.label is not None:
        what = c.wrapped(f"Probability of {c.short(effect.label)}", 40 if apart else 24)
    elif setup.settings.horizon:
        what = f"Risk by {c.short(horizon_of(setup))}"

    risks = bool(setup.classes or setup.settings.horizon)

    def draw(axes: Axes) -> None:
        limits = _prediction_axis(axes, "x" if apart else "y", what, ends, risks)
        for model, predicted in effect.predictions.items():
            colour, style, marker = _LINES[model]
            dots = predicted.clip(*limits), range(len(names)), marker
            line = dots if apart else (effect.values, predicted, style)
            axes.plot(*line, color=colour, mfc="none", ms=6, label=model)
        if apart:
            c.name_rows(axes, names)
            axes.set_ylabel(c.wrapped(c.short(feature, 32), 16))
        else:
            unit = recipe.units.get(feature, "")
            axes.set_xlabel(c.short(feature, 34) + f" ({unit})" * bool(unit and ":" not in unit))
            c.plain_ticks(axes.xaxis)
        if recipe.kinds[feature] == "date" and not apart:
            axes.xaxis.set_major_formatter(FuncFormatter(lambda x, _: date_of(x).strftime(_DATE)))
        if len(effect.predictions) > 1:
            c.legend(axes)

    height = c.rows_height(len(names), names) + 0.5 if apart else 2.4
    return c.Chart(name, c.short(feature, 40), "", draw, height)


def _prediction_axis(
    axes: Axes, side: str, label: str, ends: tuple[float, float], risks: bool
) -> Floats:
    """Sets the axis and returns its limits. Risks are in log odds, so small ones are not flat."""
    sure = max(min(SURE, ends[1] / 100, (1 - ends[0]) / 100), 1e-9)
    low, high = logit(np.clip(ends, sure, 1 - sure)) if risks else ends
    margin = 0.05 * (high - low) or 0.05
    limits = np.array([low - margin, high + margin])
    limits = expit(limits) if risks else limits
    axes.set(**{f"{side}scale": "logit" if risks else "linear", f"{side}label": label})
    axes.set(**{f"{side}lim": limits})
    axis = axes.xaxis if side == "x" else axes.yaxis
    c.plain_ticks(axis, percent=risks)
    for ticks in _TICKS if risks else ():
        inside = [x for x in {*ticks, *(1 - x for x in ticks)} if limits[0] <= x <= limits[1]]
        if len(inside) >= 3:
            axis.set_major_locator(FixedLocator(inside))
            break
    return limits
