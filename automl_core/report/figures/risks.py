"""Figures of held-out probabilities: what they rank, what they mean, and what they are worth."""

from collections.abc import Iterator, Sequence

import numpy as np

from automl_core.account.account import Measure
from automl_core.account.numbers import capitalised, count
from automl_core.core.arrays import Floats, Ints
from automl_core.report.figures import chart as c
from automl_core.report.gains import gains_curve
from automl_core.stats.predictions import Predictions

FALSE_POSITIVES = np.linspace(0, 1, 401)
MOST_BINS = 10
EVENTS_IN_BIN = 8  # on average; with fewer, the intervals say nothing


def risk_charts(held_out: Predictions, scores: Sequence[Measure]) -> Iterator[c.Chart]:
    """Of a classifier, on any rows that it did not learn from."""
    ranking = [s for s in scores if (s.metric.question, s.metric.role) == ("ranking", "verdict")]
    if ranking:
        yield _roc(held_out, ranking[0])
    yield _calibration(held_out, [s for s in scores if s.metric.role == "calibration"])
    if held_out.classes == 2 and ranking:
        prevalence = held_out.sampling.mean(held_out.actual == held_out.positive)
        yield _decision(held_out, prevalence)
        yield _gains(held_out, prevalence)


def roc_curve(held_out: Predictions, label: int) -> Floats:
    """Sensitivity at each of FALSE_POSITIVES, with one cut-off for every fold and repeat."""
    cuts, positive = np.unique(held_out.probabilities[:, :, label])[::-1], held_out.actual == label
    x, y = (_share_from(held_out.take(rows), label, cuts) for rows in (~positive, positive))
    return np.asarray(np.interp(FALSE_POSITIVES, np.append(0, x), np.append(0, y)))


def net_benefit(held_out: Predictions, cuts: Floats) -> Floats:
    """True positives less false ones at the odds of each cut-off, per row."""
    events = held_out.actual == held_out.positive
    found, alarms = (
        _share_from(held_out.take(rows), held_out.positive, cuts) * held_out.sampling.mean(rows)
        for rows in (events, ~events)
    )
    return np.asarray(found - alarms * cuts / (1 - cuts))


def risk_bins(risks: Floats, bins: int) -> Ints:
    """Each row's bin. Equal risks stay together.

    A row takes room as the standard deviation of its outcome. In bins of equal size, nearly all of
    a rare outcome's events would be in the last.
    """
    ordered = np.sort(risks)
    room = np.append(0, np.cumsum(np.sqrt(ordered * (1 - ordered)) + 1e-9))
    return np.asarray(room[np.searchsorted(ordered, risks)] * bins // room[-1], np.intp)


def _share_from(held_out: Predictions, label: int, cuts: Floats) -> Floats:
    """The share of the rows whose probability of the class reaches each cut-off."""
    scores = held_out.probabilities[:, :, label]
    order = np.argsort(scores, axis=None)
    weights = np.tile(held_out.sampling.relative_weights(scores.shape[1]), len(scores))[order]
    below = np.append(0, np.cumsum(weights))
    return np.asarray(1 - below[np.searchsorted(scores.ravel()[order], cuts)] / below[-1])


def _roc(held_out: Predictions, ranking: Measure) -> c.Chart:
    axes = c.square_axes("1 − specificity", f"Sensitivity{_class(held_out, 'for')}")
    x = np.append(0, FALSE_POSITIVES)
    if held_out.classes == 2:
        mean = roc_curve(held_out, held_out.positive)
        flagged, cases = (a == held_out.positive for a in (held_out.predicted, held_out.actual))
        point = [held_out.sampling.where(at).mean(flagged[:, at]) for at in (~cases, cases)]
        axes.plot(*point, "o", ms=7, color=c.INK, mfc="white", mew=1.5, zorder=3)
        caption = "The diagonal is chance. The ring marks the model's own answers."
    else:
        curves = [roc_curve(held_out, label) for label in np.unique(held_out.actual).tolist()]
        for curve in curves:
            axes.plot(x, np.append(0, curve), color=c.BLUE, lw=0.7, alpha=0.3)
        mean = np.mean(curves, axis=0)
        caption = "Each class against the rest, and their mean. The diagonal is chance."
    axes.plot(x, np.append(0, mean), color=c.BLUE, lw=2)
    if held_out.folds.any():
        caption += (
            " Each point is what one cut-off achieves over all the folds; the area is "
            f"{np.trapezoid(mean, FALSE_POSITIVES):.3f}. The reported {ranking} compares rows "
            "within a fold wherever one has both kinds, since the folds' models differ in offset."
        )
    else:
        caption += f" It gives {ranking}."
    return c.Chart("roc", "ROC curve", caption, axes)


def _calibration(held_out: Predictions, scores: Sequence[Measure]) -> c.Chart:
    probabilities = held_out.probabilities[0]
    label, what = np.full(len(held_out.actual), held_out.positive), "their probability"
    if held_out.classes > 2:
        label, what = probabilities.argmax(axis=1), "their probability of the likeliest class"
    given, happened = probabilities[np.arange(len(label)), label], held_out.actual == label
    rarer = min(happened.sum(), (~happened).sum())
    bins = risk_bins(given, int(np.clip(rarer // EVENTS_IN_BIN, 4, MOST_BINS)))
    members = [bins == number for number in np.unique(bins)]
    shares = [held_out.sampling.where(rows).proportion(happened[None, rows]) for rows in members]
    means = [held_out.sampling.where(rows).mean(given[rows]) for rows in members]
    top = _round_up(max(np.quantile(given, 0.99), means[-1], *(share.high for share in shares)))

    axes = c.square_axes(f"Predicted probability{_class(held_out)}", "Observed share", top)
    counts, edges = np.histogram(np.minimum(given, top), 40, (0, top), weights=held_out.weights)
    floor = -0.16 * top
    heights = floor + 0.13 * top * np.sqrt(counts / counts.max())
    axes.stairs(heights, edges, baseline=floor, fill=True, color=c.GREY, alpha=0.5)
    axes.set_ylim(bottom=floor)
    for mean, share in zip(means, shares, strict=True):
        c.observed_point(axes, mean, share)
    caption = (
        f"Rows are sorted by {what} into {count(len(members), 'bin')}{c.first_repeat(held_out)}. "
        "Points near the diagonal mean that a probability can be taken at face value. "
        "Grey shows where the probabilities lie."
    )
    for each in scores:
        caption += f" {capitalised(str(each))} is {each.metric.summary}."
    return c.Chart("calibration", "Calibration", caption, axes)


def _decision(held_out: Predictions, prevalence: float) -> c.Chart:
    risks = held_out.probabilities[:, :, held_out.positive]
    top = _round_up(max(np.quantile(risks, 0.99), 2 * prevalence))
    cuts = np.linspace(0, min(top, 0.95), 101)
    everyone = prevalence - (1 - prevalence) * cuts / (1 - cuts)
    axes = c.new_axes(3.2, y="Net benefit per 100 rows")
    axes.plot(cuts, 100 * net_benefit(held_out, cuts), color=c.BLUE, lw=2, label="Model")
    axes.plot(cuts, 100 * everyone, color=c.GREY, lw=1.2, ls="--", label="Act on all")
    axes.axhline(0, color=c.INK, lw=1, label="Act on none", zorder=1)
    axes.set(xlim=(0, 1.02 * top), ylim=(-25 * prevalence, 108 * prevalence))
    c.share_axis(axes.xaxis, f"Cut-off: probability{_class(held_out)}", top)
    c.legend(axes, 3)
    caption = (
        "Cases found, less false alarms weighted by the odds of the cut-off: at 20%, four false "
        "alarms cancel one case. The model helps at the cut-offs where its line is above both "
        "others. The lines have no intervals, so a small gap proves little."
    )
    return c.Chart("decision", "Decision curve", caption, axes)


def _gains(held_out: Predictions, prevalence: float) -> c.Chart:
    shares = np.linspace(0, 1, 101)
    axes = c.square_axes("Share of rows, highest risks first", f"Share{_class(held_out)} found")
    axes.plot([0, prevalence, 1], [0, 1, 1], color=c.GREY, lw=1, ls=":")
    axes.plot(shares, gains_curve(held_out, shares), color=c.BLUE, lw=2)
    caption = "The diagonal is a random choice of rows, and the dotted line a perfect model."
    return c.Chart("gains", "Gains", caption, axes)


def _round_up(share: float) -> float:
    """To an end that divides into four round steps."""
    return next((top for top in (0.04, 0.08, 0.2, 0.4, 0.6, 0.8) if share <= top), 1.0)


def _class(held_out: Predictions, word: str = "of") -> str:
    """The end of a label that names the positive one of two classes."""
    label = held_out.task.classes[held_out.positive]
    return f" {word} {c.short(label, 20)}" if held_out.classes == 2 else ""
