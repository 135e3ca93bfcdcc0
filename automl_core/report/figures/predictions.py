"""Figures of the held-out predictions."""

from collections.abc import Iterator

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.patches import Rectangle

from automl_core.arrays import Floats
from automl_core.report import terminal as t
from automl_core.report.figures import chart as c
from automl_core.report.findings import Findings
from automl_core.stats.predictions import Predictions

MOST_POINTS = 1000
MOST_CLASSES = 20  # in a confusion matrix
MOST_NUMBERED = 6  # classes for which its cells have room for counts
FALSE_POSITIVES = np.linspace(0, 1, 401)


def predictions(findings: Findings) -> Iterator[c.Chart]:
    held_out = findings.predictions
    if held_out is None:
        return
    if held_out.classes:
        yield _confusion(findings)
        yield from _roc(findings, held_out)
        yield _calibration(findings, held_out)
    elif not held_out.times:
        yield from _residuals(findings, held_out)


def roc_curve(held_out: Predictions, label: int) -> Floats:
    """Sensitivity at each of FALSE_POSITIVES, for one class against the rest.

    Like the AUC, it compares rows within a fold, unless no fold holds both kinds of row.
    """
    positive = held_out.actual == label
    for folds in (held_out.folds, np.zeros_like(held_out.folds)):
        curves, pairs = [], []
        for scores, own in zip(held_out.probabilities[:, :, label], folds, strict=True):
            for fold in np.intersect1d(own[positive], own[~positive]):
                hits, misses = (scores[(own == fold) & rows] for rows in (positive, ~positive))
                cuts = np.unique(scores[own == fold])[::-1]
                x, y = (1 - np.searchsorted(np.sort(s), cuts) / len(s) for s in (misses, hits))
                curves.append(np.interp(FALSE_POSITIVES, [0, *x], [0, *y]))
                pairs.append(len(hits) * len(misses))
        if curves:
            break
    return np.asarray(np.average(curves, axis=0, weights=pairs))


def _roc(findings: Findings, held_out: Predictions) -> Iterator[c.Chart]:
    if (area := findings.outcome.estimates.get("auc")) is None:
        return
    labels = [held_out.positive] if held_out.classes == 2 else np.unique(held_out.actual).tolist()

    def draw(axes: Axes) -> None:
        curves = [np.append(0, roc_curve(held_out, label)) for label in labels]
        x = np.append(0, FALSE_POSITIVES)
        for curve in curves if len(curves) > 1 else ():
            axes.plot(x, curve, color=c.BLUE, lw=0.7, alpha=0.3)
        axes.plot(x, np.mean(curves, axis=0), color=c.BLUE, lw=2)
        _unit_square(axes, "1 − specificity", "Sensitivity")

    auc = findings.setup.metrics["auc"]
    what = f"Telling {c.short(findings.positive, 40)} from the rest." if findings.positive else ""
    caption = (
        f"{what or 'Each class against the rest, and their mean.'} The area under the curve (AUC) "
        f"is {t.score(auc, area.value)} ({t.span(auc, area)}). The diagonal is chance."
    )
    yield c.Chart("roc", "ROC curve", caption, draw, 3.2)


def _calibration(findings: Findings, held_out: Predictions) -> c.Chart:
    probabilities = held_out.probabilities[0]
    label = np.full(len(held_out.actual), held_out.positive)
    if held_out.classes > 2:
        label = probabilities.argmax(axis=1)
    given, happened = probabilities[np.arange(len(label)), label], held_out.actual == label
    count = 5 if len(label) < 500 else 10
    bins = np.minimum((given * count).astype(int), count - 1)

    def draw(axes: Axes) -> None:
        for rows in (bins == number for number in np.unique(bins)):
            share, x = (
                held_out.sampling.where(rows).proportion(happened[None, rows]),
                given[rows].mean(),
            )
            axes.plot([x, x], [share.low, share.high], color=c.BLUE, lw=1.2, alpha=0.5)
            axes.plot(x, share.value, "o", ms=3 + 8 * np.sqrt(rows.mean()), color=c.BLUE)
        _unit_square(axes, "Predicted probability", "Observed share")

    what = c.short(findings.positive, 40) if findings.positive else "the likeliest class"
    caption = (
        f"Rows are grouped by their probability of {what}{_first_repeat(held_out)}. Points near "
        "the diagonal mean that a probability can be taken at face value. Larger points hold more "
        "rows, and a long interval proves little."
    )
    return c.Chart("calibration", "Calibration", caption, draw, 3.2)


def _confusion(findings: Findings) -> c.Chart:
    counts, labels = np.array(findings.outcome.confusion), list(findings.setup.classes)
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    shown = np.sort(np.argsort(-counts.sum(axis=1), kind="stable")[:MOST_CLASSES])
    numbered = len(shown) <= MOST_NUMBERED

    def draw(axes: Axes) -> None:
        for y, x in np.argwhere(counts[np.ix_(shown, shown)]):
            share = shares[shown[y], shown[x]]
            colour = 1 - (0.1 + 0.9 * share) * (1 - np.array(to_rgb(c.BLUE)))
            axes.add_artist(Rectangle((x - 0.5, y - 0.5), 1, 1, fc=colour, ec="white"))
        for y, x in np.ndindex(len(shown), len(shown)) if numbered else ():
            rows, dark = counts[shown[y], shown[x]], shares[shown[y], shown[x]] > 0.65
            text = f"{rows:,.0f}" if rows >= 100 else f"{rows:.1f}".removesuffix(".0")
            axes.text(x, y, text, ha="center", va="center", color="white" if dark else c.INK)
        names = [c.short(labels[at], 14) for at in shown]
        if len(shown) == 2 or max(map(len, names)) * len(names) <= 20:
            axes.set_xticks(range(len(names)), names)
        else:  # letters stand for the names, which have no room under the columns
            letters = [chr(ord("a") + at) for at in range(len(names))]
            axes.set_xticks(range(len(names)), letters)
            names = [f"{name} ({letter})" for name, letter in zip(names, letters, strict=True)]
        c.name_rows(axes, names)
        axes.set(xlim=(-0.5, len(names) - 0.5), xlabel="Predicted", ylabel="Actual")
        axes.tick_params(length=0)
        axes.spines["bottom"].set_visible(False)
        axes.grid(not numbered)

    caption = "Held-out rows" + (
        ", averaged over repeats" if _first_repeat(findings.predictions) else ""
    )
    caption += ". Right answers are on the diagonal. Darker cells hold more of their class."
    if len(shown) < len(labels):
        caption += f" These are the {len(shown)} largest of {len(labels)} classes."
    return c.Chart("confusion", "Confusion matrix", caption, draw, max(3.2, 0.2 * len(shown)))


def _residuals(findings: Findings, held_out: Predictions) -> Iterator[c.Chart]:
    rows = np.random.default_rng(0).permutation(len(held_out.actual))[:MOST_POINTS]
    actual, predicted = held_out.actual[rows], held_out.predicted[0, rows]
    target = c.short(findings.setup.target)

    def scatter(axes: Axes, values: Floats, label: str, slope: int) -> None:
        axes.plot(predicted, values, "o", color=c.BLUE, alpha=0.45, mew=0)
        centre = float(actual.mean())
        axes.axline((centre, slope * centre), slope=slope, color=c.GREY, lw=1, ls="--")
        axes.set(xlabel=f"Predicted {target}", ylabel=label)
        c.plain_ticks(axes.xaxis)
        c.plain_ticks(axes.yaxis)

    sampled = (
        f"A sample of {len(rows):,} held-out" if len(rows) < len(held_out.actual) else "Held-out"
    )
    yield c.Chart(
        "predicted",
        "Actual against predicted",
        f"{sampled} rows{_first_repeat(held_out)}. A perfect model would put them all on the line.",
        lambda axes: scatter(axes, actual, f"Actual {target}", 1),
    )
    yield c.Chart(
        "residuals",
        "Residuals",
        "The same rows. A bend means that the model misses a pattern; a funnel, that its errors "
        "are larger for some rows than for others.",
        lambda axes: scatter(axes, actual - predicted, "Actual − predicted", 0),
    )


def _unit_square(axes: Axes, x: str, y: str) -> None:
    axes.plot([0, 1], [0, 1], color=c.GREY, lw=1, ls="--", zorder=1)
    axes.set(xlim=(-0.04, 1.04), ylim=(-0.04, 1.04))
    c.share_axis(axes.xaxis, x)
    c.share_axis(axes.yaxis, y)


def _first_repeat(held_out: Predictions | None) -> str:
    return ", in the first repeat" if held_out and len(held_out.folds) > 1 else ""
