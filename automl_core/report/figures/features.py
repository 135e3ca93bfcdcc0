"""Figures of the features: their coefficients, and how often each was chosen."""

from collections.abc import Iterator

from matplotlib.axes import Axes

from automl_core.core.records import Document
from automl_core.report.figures import chart as c
from automl_core.report.findings import Findings

MOST = 15


def weights(findings: Findings) -> Iterator[c.Chart]:
    """Not of reference levels, nor of splines. A prespecified model has its forest plot instead."""
    curved = findings.equation.equation.curved if findings.equation else ()
    straight = (feature for feature in findings.features if feature.name not in curved)
    every = [weight for feature in straight for weight in feature.weights if weight["value"]]
    shown = sorted(every, key=lambda weight: -abs(weight["standardised"]))[:MOST]
    many = len(findings.setup.classes) > 2
    hazards = findings.setup.settings.horizon is not None

    def name(weight: Document) -> str:
        level = "" if weight["level"] is None else f" = {weight['level']}"
        label = "\n" + c.wrapped(f"for {weight['label']}") if many else ""
        return c.wrapped(weight["feature"] + level) + label

    names = [name(weight) for weight in shown]

    def draw(axes: Axes) -> None:
        axes.barh(range(len(shown)), [w["standardised"] for w in shown], 0.62, color=c.SLATE)
        axes.axvline(0, color=c.GREY, lw=0.8)
        c.name_rows(axes, names)
        axes.set_xlabel("Log hazard ratio" if hazards else "Coefficient")
        c.plain_ticks(axes.xaxis)

    if not shown or findings.prespecified:
        return
    effect = "the odds of the class named" if many else "the prediction"
    effect = f"the odds of {c.short(findings.positive, 40)}" if findings.positive else effect
    effect = "the hazard" if hazards else effect
    part = f"The {len(shown)} largest of {len(every):,} coefficients. " if len(every) > MOST else ""
    caption = (
        f"{part}A bar to the right raises {effect} as the feature rises. A number's is per "
        "standard deviation, and a level's is against the commonest. Related features share their "
        "effect, which is no proof of cause."
    )
    caption += " A feature with a spline has a curve instead." * bool(curved)
    yield c.Chart("weights", "Coefficients", caption, draw, c.rows_height(len(shown), names))


def selection(findings: Findings) -> Iterator[c.Chart]:
    """Left out where it would say nothing: with one fold, no choice, or only ties at the top."""
    ranked = sorted(findings.features, key=lambda feature: -(feature.frequency or 0))
    shown, folds = ranked[:MOST], findings.setup.planned_searches - 1
    if folds < 2 or not findings.selected or any(f.frequency == 1 for f in ranked[MOST:]):
        return
    names = [c.wrapped(feature.name) for feature in shown]

    def draw(axes: Axes) -> None:
        rows, shares = range(len(shown)), [feature.frequency or 0 for feature in shown]
        axes.barh(rows, shares, 0.62, color=c.SLATE, label="Real labels")
        if findings.shuffled:
            chance = [feature.chance or 0 for feature in shown]
            axes.plot(chance, rows, "D", color=c.INK, mfc="white", label="Shuffled labels")
            c.legend(axes)
        c.name_rows(axes, names)
        c.share_axis(axes.xaxis, f"Share of {folds:,} outer folds")
        axes.set(xticks=[0, 0.5, 1], xlim=(0, 1.04))

    caption = (
        "A fold that kept every feature counts for each. Folds share most rows, so noise too can "
        "be chosen in all of them. "
    ) + (
        "Diamonds show how often the feature of the same rank was chosen on shuffled labels."
        if findings.shuffled
        else "A permutation test shows what chance gives."
    )
    if tied := sum(feature.frequency == shown[-1].frequency for feature in ranked[MOST:]):
        caption += f" The last one here ties with {tied:,} more."
    title = "How often each feature was chosen"
    yield c.Chart("selection", title, caption, draw, c.rows_height(len(shown), names))
