"""Figures of the features: their importance, their coefficients, and how often each was chosen."""

import math
from collections.abc import Iterator

import numpy as np

from automl_core.account.numbers import capitalised, number, percent
from automl_core.core.equation import Term
from automl_core.core.recipe import Recipe
from automl_core.core.records import Document, Estimate
from automl_core.export.equation import rare_in
from automl_core.report.features import importance_meaning, importance_scale
from automl_core.report.figures import chart as c
from automl_core.report.findings import Findings
from automl_core.store.features import made_a_choice

MOST = 15
MOST_PRESPECIFIED = 30
FURTHEST = 1000  # of a ratio from 1, on the axis
_RATIOS = (1, 10, 0.1, 100, 0.01, 2, 0.5, 5, 0.2, 3, 0.3, 1.5, 0.7, 1.2, 0.8, 1.1, 0.9)
_SPLINES = " A feature with a spline has a curve instead."


def importance(findings: Findings) -> Iterator[c.Chart]:
    """Of the final model, even where the other figures show the simple one."""
    measured = {f.name: f.importance for f in findings.final_features if f.importance}
    if not (shown := sorted(measured, key=lambda name: -measured[name].value)[:MOST]):
        return
    axes = c.row_axes(c.distinct(shown), f"Fall in {importance_scale(findings.setup)}")
    axes.axvline(0, color=c.GREY, lw=0.8)
    for row, name in enumerate(shown):
        c.interval(axes, row, measured[name], size=4)
    caption = importance_meaning(findings.final_features, findings.setup)
    caption += c.largest(len(shown), len(measured))
    yield c.Chart("importance", "Importance on held-out rows", caption, axes)


def weights(findings: Findings) -> Iterator[c.Chart]:
    """Not of reference levels, nor of splines. A prespecified model has `coefficients` instead."""
    curved = findings.equation.equation.curved if findings.equation else ()
    straight = (feature for feature in findings.features if feature.name not in curved)
    every = [weight for feature in straight for weight in feature.weights if weight["value"]]
    if every:
        rare = rare_in(findings.run, findings.summary.shows_simple_features)
        every = [weight for weight in every if (weight["feature"], weight["level"]) not in rare]
    shown = sorted(every, key=lambda weight: -abs(weight["standardised"]))[:MOST]
    if not shown or findings.prespecified:
        return
    many, label, effect = len(findings.setup.classes) > 2, "Coefficient", "the prediction"
    if findings.setup.settings.horizon:
        label, effect = "Log hazard ratio", "the hazard"
    elif positive := findings.setup.settings.positive:
        effect = f"the odds of {c.short(positive, 40)}"
    elif many:
        effect = "the odds of the class named"
    axes = c.row_axes([_weight_name(weight, many) for weight in shown], label)
    axes.barh(range(len(shown)), [weight["standardised"] for weight in shown], 0.62, color=c.SLATE)
    axes.axvline(0, color=c.GREY, lw=0.8)
    caption = (
        f"A bar to the right raises {effect} as the feature rises. A number's is per standard "
        "deviation, and a level's is against the commonest. Related features share their effect, "
        f"which is no proof of cause.{_SPLINES if curved else ''}"
    )
    yield c.Chart("weights", "Coefficients", caption + c.largest(len(shown), len(every)), axes)


def _weight_name(weight: Document, with_class: bool) -> str:
    level = "" if weight["level"] is None else f" = {weight['level']}"
    name = c.wrapped(weight["feature"] + level)
    return name + "\n" + c.wrapped(f"for {weight['label']}") if with_class else name


def coefficients(findings: Findings) -> Iterator[c.Chart]:
    """The forest plot of a prespecified model: each ratio or coefficient with its interval."""
    equation = findings.equation.equation if findings.equation else None
    if not (equation and equation.level):
        return
    ratio, lines = equation.link.ratio, []
    classes = [f", for {label}" for label in equation.labels] if equation.labels[1:] else [""]
    for term in equation.terms:
        if term.low and term.high and term.feature not in equation.curved:
            name, step = _per_step(term, findings.recipe)
            scores = step * np.transpose([term.coefficients, term.low, term.high])
            values = np.exp(scores.clip(-700, 700)) if ratio else scores
            for label, (_, low, high), found in zip(classes, scores, values, strict=True):
                if low < high:
                    figures = "{} ({} to {})".format(*map(number, found))
                    lines.append((f"{c.wrapped(name + label, 22)}\n{figures}", found))
    if not (shown := lines[:MOST_PRESPECIFIED]):
        return
    what = capitalised(ratio or "coefficient")
    axes = c.row_axes([name for name, _ in shown], what)
    axes.axvline(1 if ratio else 0, color=c.GREY, lw=0.8)
    for row, (_, found) in enumerate(shown):
        drawn = found.clip(1 / FURTHEST, FURTHEST) if ratio else found
        c.interval(axes, row, Estimate(*drawn), c.SLATE, "s", 5)
    if ratio:
        axes.set_xscale("log")
        c.plain_ticks(axes.xaxis)
        c.spaced_ticks(axes.xaxis, _RATIOS)
    caption = (
        f"Each with its {percent(equation.level)} interval, and adjusted for all the others. A "
        "level is against the commonest. An association is no proof of cause."
        f"{_SPLINES if equation.curved else ''}"
    )
    if len(shown) < len(lines):
        caption += f" These are the first {len(shown)} of {len(lines):,}."
    yield c.Chart("coefficients", f"{what}s, with intervals", caption, axes)


def _per_step(term: Term, recipe: Recipe) -> tuple[str, float]:
    """A term's name and step: a power of ten up to about its sd, so that lines compare."""
    name = f"{term.feature}: {term.case}" if term.case else term.feature
    if term.kind != "number" or term.binary:
        return name, 1
    step = 10.0 ** math.floor(math.log10(1.5 * term.sd)) if term.sd else 1
    if all(end % 1 == 0 for end in recipe.ranges.get(term.feature, [0.5])):  # as codes are
        step = max(step, 1)
    return f"{name}, per {step:,g}", step


def selection(findings: Findings) -> Iterator[c.Chart]:
    """Left out where it would say nothing: with one fold, no choice, or only ties at the top."""
    ranked = sorted(findings.features, key=lambda feature: -(feature.frequency or 0))
    shown, rest, folds = ranked[:MOST], ranked[MOST:], findings.setup.planned_searches - 1
    selected = findings.run.read(made_a_choice, findings.summary.shows_simple_features)
    if not shown or folds < 2 or not selected or any(feature.frequency == 1 for feature in rest):
        return
    axes, rows = c.row_axes(c.distinct([feature.name for feature in shown])), range(len(shown))
    axes.barh(rows, [f.frequency or 0 for f in shown], 0.62, color=c.SLATE, label="Real labels")
    c.share_axis(axes.xaxis, f"Share of {folds:,} outer folds")
    axes.set(xticks=[0, 0.5, 1], xlim=(0, 1.04))
    caption = (
        "A fold that kept every feature counts for each. Folds share most rows, so noise too can "
        "be chosen in all of them. "
    )
    if findings.shuffled:
        chance = [feature.chance or 0 for feature in shown]
        axes.plot(chance, rows, "D", color=c.INK, mfc="white", label="Shuffled labels")
        c.legend(axes)
        caption += "Diamonds show how often the feature of that rank was chosen on shuffled labels."
    else:
        caption += "A permutation test shows what chance gives."
    if tied := sum(feature.frequency == shown[-1].frequency for feature in rest):
        caption += f" The last one here ties with {tied:,} more."
    yield c.Chart("selection", "How often each feature was chosen", caption, axes)
