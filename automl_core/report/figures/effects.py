"""Figures of how a prediction moves with one feature, while the others keep typical values."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import islice

import numpy as np
from matplotlib.axis import Axis
from scipy.special import expit, logit

from automl_core.account.telling import horizon_of
from automl_core.core.arrays import Floats
from automl_core.core.recipe import Recipe, date_of
from automl_core.report.figures import chart as c
from automl_core.report.findings import Findings

LEADING = 6  # of the final model's features; the simple model's follow
MOST = 12
POINTS = 41  # of a number
REACH = 2.5  # standard deviations from the mean, beyond which few rows speak for a curve
MOST_LEVELS = 8
FEWEST_ROWS = 3  # of a level that is named, since a report may be shared
SURE = 0.001  # the axis ends this near to 0 or 1, unless all the risks are nearer
_RISKS = (0.5, 0.1, 0.01, 0.001, 0.2, 0.05, 0.02, 0.005, 0.3, 0.4)  # for ticks, the roundest first
_LINES = {"Final model": (c.SLATE, "-", "o"), "Simple model": (c.PLUM, "--", "D")}


@dataclass(frozen=True, eq=False)
class _Effect:
    feature: str
    values: Floats  # (points,) numbers, or positions among the levels
    levels: list[str]  # none for a number
    predicted: str  # what the predictions are of
    predictions: Mapping[str, Floats]  # (points,) by model


def effect_charts(findings: Findings) -> Iterator[c.Chart]:
    """The most important first. They are named by place, since a file cannot have any name."""
    dense = set(findings.recipe.named("numeric", "date", "categorical"))
    used = [f for f in findings.final_features if f.in_model and f.name in dense]
    used.sort(key=lambda feature: -feature.importance.value if feature.importance else 0)
    simple = findings.summary.simple.strongest if findings.summary.simple else ()
    names = dict.fromkeys([*(feature.name for feature in used[:LEADING]), *simple])
    effects = list(islice(filter(None, (_effect(name, findings) for name in names)), MOST))
    every = [value for each in effects for line in each.predictions.values() for value in line]
    for place, effect in enumerate(effects, 1):
        yield _chart(f"effect_{place}", effect, min(every), max(every), findings)


def _effect(feature: str, findings: Findings) -> _Effect | None:
    """Of a number or a category. Of many classes, it follows the probability that moves most."""
    setup, first = findings.setup, next(iter(findings.predictors.values()), None)
    if first is None or first.typical is None:
        return None
    if levels := _common_levels(feature, findings.recipe):
        values = np.array([first.layout.categorical[feature].index(x) for x in levels], float)
    else:
        values = _usual_values(feature, findings.recipe)
    if len(values) < 2:
        return None
    rows = first.reference.take(np.zeros(len(values), np.intp))
    rows.dense[:, first.layout.columns.index(feature)] = values
    answers = {name: model.predict(rows) for name, model in findings.predictors.items()}
    what, lines = f"Predicted {c.short(setup.target)}", {n: a[0] for n, a in answers.items()}
    if classes := first.task.classes:
        shares = {name: np.asarray(answer[1]) for name, answer in answers.items()}
        moves = sum(np.ptp(each, axis=0) for each in shares.values())
        at = first.task.positive if len(classes) == 2 else int(np.argmax(moves))
        what = f"Probability of {c.short(classes[at])}"
        lines = {name: each[:, at] for name, each in shares.items()}
    elif setup.settings.horizon:
        what = f"Risk by {c.short(horizon_of(setup))}"
    return _Effect(feature, values, levels, what, lines)


def _common_levels(feature: str, recipe: Recipe) -> list[str]:
    if not (shares := recipe.profile.get("levels", {}).get(feature)):
        return []
    levels, rows = recipe.levels[feature], np.round(np.array(shares[:-1]) * recipe.profile["rows"])
    commonest = np.sort(np.argsort(-rows, kind="stable")[:MOST_LEVELS])
    return [levels[at] for at in commonest if rows[at] >= FEWEST_ROWS]


def _usual_values(feature: str, recipe: Recipe) -> Floats:
    """Even steps over most of the training rows. A number with only two values keeps to them."""
    if feature not in recipe.ranges or feature not in recipe.profile.get("numbers", {}):
        return np.empty(0)
    (least, most), (mean, sd, _) = recipe.ranges[feature], recipe.profile["numbers"][feature]
    if np.isclose(sd**2, (mean - least) * (most - mean)):
        return np.unique([least, most])
    return np.linspace(max(least, mean - REACH * sd), min(most, mean + REACH * sd), POINTS)


def _chart(name: str, effect: _Effect, least: float, most: float, findings: Findings) -> c.Chart:
    """All share one scale, so that a weak effect looks weak. Risks are in log odds."""
    feature, risks = effect.feature, findings.setup.task != "regression"
    scale, limits = "logit" if risks else "linear", _limits(least, most, risks)
    if effect.levels or len(effect.values) == 2:
        names = c.distinct(effect.levels or [f"{value:g}" for value in effect.values], 18)
        axes = c.row_axes(names, effect.predicted, extra=0.5)
        axes.set(xscale=scale, xlim=limits, ylabel=c.wrapped(c.short(feature, 32), 16))
        for model, predicted in effect.predictions.items():
            colour, _, marker = _LINES[model]
            dots = predicted.clip(*limits)
            axes.plot(dots, range(len(names)), marker, color=colour, mfc="none", ms=6, label=model)
        axis: Axis = axes.xaxis
    else:
        label, unit = c.short(feature, 34), findings.recipe.units.get(feature)
        label = f"{label} ({unit})" if unit and ":" not in unit else label
        axes = c.new_axes(2.4, label, c.wrapped(effect.predicted, 24))
        axes.set(yscale=scale, ylim=limits)
        for model, predicted in effect.predictions.items():
            colour, style, _ = _LINES[model]
            axes.plot(effect.values, predicted, style, color=colour, label=model)
        if findings.recipe.kinds[feature] == "date":
            axes.xaxis.set_major_formatter(lambda days, _: date_of(days).strftime("%Y\n%m-%d"))
        axis = axes.yaxis
    c.plain_ticks(axis, percent=risks)
    if risks:
        c.spaced_ticks(axis, [tick for risk in _RISKS for tick in (risk, 1 - risk)])
    if len(effect.predictions) > 1:
        c.legend(axes)
    return c.Chart(name, c.short(feature, 40), "", axes)


def _limits(least: float, most: float, risks: bool) -> Floats:
    """The ends of the axis, a little beyond these predictions."""
    if risks:
        sure = max(min(SURE, most / 100, (1 - least) / 100), 1e-9)
        least, most = logit(np.clip([least, most], sure, 1 - sure))
    limits = np.array(c.padded(least, most))
    return expit(limits) if risks else limits
