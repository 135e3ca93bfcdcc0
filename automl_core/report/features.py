"""What the terminal and the page both say of the features."""

from collections.abc import Iterator, Sequence

from automl_core.account.numbers import count, percent, score, span
from automl_core.report import terminal as t
from automl_core.store.features import Feature, Stability
from automl_core.store.runs import Setup
from automl_core.store.summary import Summary

LISTED = 8  # features whose stand-ins are shown


def render_selection(summary: Summary, features: Sequence[Feature], simple: bool) -> Iterator[str]:
    """The parts that follow the table of features in a terminal."""
    if said := stability_meaning(summary.simple_stability if simple else summary.stability):
        yield t.paragraph(said)
    if lines := stand_in_lines(features):
        yield t.table(["feature", "folds", "it or a stand-in", "stand-ins (correlation)"], lines)
    if len(summary.sizes) > 1 and (metric := summary.run.metric):
        rows = ([f"{p.x:,.0f}", score(metric, p.value), span(metric, p)] for p in summary.sizes)
        yield t.table(["features", f"held-out {metric}", "interval"], rows)
        yield t.paragraph(sizes_meaning(summary))


def importance_cells(features: Sequence[Feature]) -> list[str]:
    """Their intervals are symmetric. A model that spreads itself thinly needs more digits."""
    found = [feature.importance for feature in features]
    digits = 3 if any(each.value >= 0.01 for each in found if each) else 5
    return [
        f"{each.value: z.{digits}f} ± {each.high - each.value:.{digits}f}" if each else ""
        for each in found
    ]


def importance_scale(setup: Setup) -> str:
    """The run's own name for the share of the squared error that a model removes."""
    metrics = setup.metrics
    paired = (m.paired for m in metrics.values() if (m.question, m.role) == ("risks", "verdict"))
    return next((str(metrics[name]) for name in paired if name in metrics), "R²")


def importance_meaning(features: Sequence[Feature], setup: Setup) -> str:
    if setup.planned_searches == 1:
        return "Importance needs held-out rows, and this run has no outer folds."
    if not any(feature.importance for feature in features):
        return "This run holds no importances. Search again for them."
    text = (
        f"Importance is the fall in {importance_scale(setup)} on held-out rows when the feature is "
        f"shuffled, with its {percent(setup.settings.confidence)} interval. Correlated features "
        "cover for each other, so each can look unimportant."
    )
    if any(feature.frequency and not feature.importance for feature in features):
        text += " Of so many features, each fold shuffled only those its model leans on most."
    return text


def stability_meaning(found: Stability | None) -> str:
    if found is None:
        return ""
    sizes = count(found.most, "feature")
    if found.fewest < found.most:
        sizes = f"{found.fewest:,} to {sizes}"
    chance = "" if found.chance is None else f" Shuffled labels gave {found.chance:z.2f}."
    return (
        f"The folds chose {sizes}, with a stability of {found.value:z.2f}: 1 if all agree, and 0 "
        f"for a random choice. They share most rows, so a new sample would agree less.{chance}"
    )


def stand_in_lines(features: Sequence[Feature]) -> list[tuple[str, str, str, str]]:
    """A feature, the shares of folds that chose it and that chose it or a stand-in, and those.

    One that has been named as a stand-in gets no line of its own.
    """
    lines, named = [], set[str]()
    for feature in features:
        if feature.stand_ins and feature.name not in named:
            named.update(feature.stand_ins)
            alone, either = (
                "" if share is None else f"{share:.0%}"
                for share in (feature.frequency, feature.frequency_with_stand_ins)
            )
            others = ", ".join(f"{name} ({r:+.2f})" for name, r in feature.stand_ins.items())
            lines.append((feature.name, alone, either, others))
    return lines[:LISTED]


def sizes_meaning(summary: Summary) -> str:
    model = "additive model" if summary.simple else "model"
    return (
        f"Each outer fold of one repeat chose that many features for its best {model}, and tuned "
        "it. The best of these scores is optimistic: to test a size, search again with that limit "
        "on the features."
    )
