"""Figures of held-out probabilities: what they rank, what they mean, and what they are worth."""

from collections.abc import Iterator, Sequence

import numpy as np
from matplotlib.axes import Axes

from automl_core.account.account import Measure
from automl_core.account.numbers import capitalised
from automl_core.core.arrays import Floats, Ints
from automl_core.report import terminal as t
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
        yield _decision(held_out)
        yield _gains(held_out)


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


def risk_bins(risks: Floats, count: int) -> Ints:
    """Each row's bin. Equal risks stay together.

    A row takes room as the standard deviation of its outcome. In bins of equal size, nearly all of
    a rare outcome's events would be in the last.
    """
    ordered = np.sort(risks)
    room = np.append(0, np.cumsum(np.sqrt(ordered * (1 - ordered)) + 1e-9))
    return np.asarray(room[np.searchsorted(ordered, risks)] * count // room[-1], np.intp)


def _share_from(held_out: Predictions, label: int, cuts: Floats) -> Floats:
    """The share of the rows whose probability of the class reaches each cut-off."""
    scores = held_out.probabilities[:, :, label]
    order = np.argsort(scores, axis=None)
    weights = np.tile(held_out.sampling.relative_weights(scores.shape[1]), len(scores))[order]
    below = np.append(0, np.cumsum(weights))
    return np.asarray(1 - below[np.searchsorted(scores.ravel()[order], cuts)] / below[-1])


def _roc(held_out: Predictions, ranking: Measure) -> c.Chart:
    labels = [held_out.positive] if held_out.classes == 2 else np.unique(held_out.actual).tolist()
    curves = [roc_curve(held_out, label) for label in labels]
    marked = held_out.classes == 2

    def draw(axes: Axes) -> None:
        x = np.append(0, FALSE_POSITIVES)
        for curve in curves if len(curves) > 1 else ():
            axes.plot(x, np.append(0, curve), color=c.BLUE, lw=0.7, alpha=0.3)
        axes.plot(x, np.append(0, np.mean(curves, axis=0)), color=c.BLUE, lw=2)
        if marked:
            flagged, cases = (a == held_out.positive for a in (held_out.predicted, held_out.actual))
            point = [held_out.sampling.where(at).mean(flagged[:, at]) for at in (~cases, cases)]
            axes.plot(*point, "o", ms=7, color=c.INK, mfc="white", mew=1.5)
        _square(axes, "1 − specificity", f"Sensitivity{_for(held_out)}", 1)

    caption = "Each class against the rest, and their mean. " * (held_out.classes > 2)
    caption += "The diagonal is chance. " + "The ring marks the model's own answers. " * marked
    auc = f"It gives {ranking}."
    if held_out.folds.any():
        area = np.trapezoid(np.mean(curves, axis=0), FALSE_POSITIVES)
        auc = (
            f"Each point is what one cut-off achieves over all the folds; the area is {area:.3f}. "
            f"The reported {ranking} compares rows within a fold "
            "wherever a fold has both kinds, since the folds' models differ in offset."
        )
    return c.Chart("roc", "ROC curve", caption + auc, draw, 3.2)


def _calibration(held_out: Predictions, scores: Sequence[Measure]) -> c.Chart:
    probabilities = held_out.probabilities[0]
    label = np.full(len(held_out.actual), held_out.positive)
    if held_out.classes > 2:
        label = probabilities.argmax(axis=1)
    given, happened = probabilities[np.arange(len(label)), label], held_out.actual == label
    rarer = min(happened.sum(), (~happened).sum())
    bins = risk_bins(given, int(np.clip(rarer // EVENTS_IN_BIN, 4, MOST_BINS)))
    members = [bins == number for number in np.unique(bins)]
    shares = [held_out.sampling.where(rows).proportion(happened[None, rows]) for rows in members]
    top = _round_up(max(np.quantile(given, 0.99), *(share.high for share in shares)))
    means = [held_out.sampling.where(rows).mean(given[rows]) for rows in members]
    top = max(top, _round_up(means[-1]))

    def draw(axes: Axes) -> None:
        counts, edges = np.histogram(np.minimum(given, top), 40, (0, top), weights=held_out.weights)
        floor = -0.16 * top
        heights = floor + 0.13 * top * np.sqrt(counts / counts.max())
        axes.stairs(heights, edges, baseline=floor, fill=True, color=c.GREY, alpha=0.5)
        for x, share in zip(means, shares, strict=True):
            axes.plot([x, x], [share.low, share.high], color=c.BLUE, lw=1.2, alpha=0.5)
            axes.plot(x, share.value, "o", ms=5, color=c.BLUE)
        _square(axes, f"Predicted probability{_for(held_out, 'of')}", "Observed share", top)
        axes.set_ylim(bottom=floor)

    repeat = ", in the first repeat" * (len(held_out.folds) > 1)
    what = " of the likeliest class" * (held_out.classes > 2)
    caption = (
        f"Rows are sorted by their probability{what} into {t.count(len(members), 'bin')}{repeat}. "
        "Points near the diagonal mean that a probability can be taken at face value."
        " Grey shows where the probabilities lie."
    )
    caption += "".join(
        f" {capitalised(str(s))} is {s.metric.summary.partition(';')[0]}." for s in scores
    )
    return c.Chart("calibration", "Calibration", caption, draw, 3.2)


def _decision(held_out: Predictions) -> c.Chart:
    risks = held_out.probabilities[:, :, held_out.positive]
    share = held_out.sampling.mean(held_out.actual == held_out.positive)
    top = _round_up(max(np.quantile(risks, 0.99), 2 * share))
    cuts = np.linspace(0, min(top, 0.95), 101)

    def draw(axes: Axes) -> None:
        everyone = share - (1 - share) * cuts / (1 - cuts)
        axes.plot(cuts, 100 * net_benefit(held_out, cuts), color=c.BLUE, lw=2, label="Model")
        axes.plot(cuts, 100 * everyone, color=c.GREY, lw=1.2, ls="--", label="Act on all")
        axes.axhline(0, color=c.INK, lw=1, label="Act on none", zorder=1)
        axes.set(xlim=(0, 1.02 * top), ylim=(-25 * share, 108 * share))
        axes.set_ylabel("Net benefit per 100 rows")
        c.share_axis(axes.xaxis, f"Cut-off: probability{_for(held_out, 'of')}", top)
        c.plain_ticks(axes.yaxis)
        c.legend(axes, 3)

    caption = (
        "Cases found, less false alarms weighted by the odds of the cut-off: at 20%, four false "
        "alarms cancel one case. The model helps at the cut-offs where its line is above both "
        "others. The lines have no intervals, so a small gap proves little."
    )
    return c.Chart("decision", "Decision curve", caption, draw, 3.2)


def _gains(held_out: Predictions) -> c.Chart:
    shares = np.linspace(0, 1, 101)
    prevalence = held_out.sampling.mean(held_out.actual == held_out.positive)

    def draw(axes: Axes) -> None:
        axes.plot([0, prevalence, 1], [0, 1, 1], color=c.GREY, lw=1, ls=":")
        axes.plot(shares, gains_curve(held_out, shares), color=c.BLUE, lw=2)
        _square(axes, "Share of rows, highest risks first", f"Share{_for(held_out, 'of')} found", 1)

    caption = "The diagonal is a random choice of rows, and the dotted line a perfect model."
    return c.Chart("gains", "Gains", caption, draw, 3.2)


def _square(axes: Axes, x: str, y: str, top: float) -> None:
    axes.plot([0, top], [0, top], color=c.GREY, lw=1, ls="--", zorder=1)
    axes.set(xlim=(-0.04 * top, 1.04 * top), ylim=(-0.04 * top, 1.04 * top))
    c.share_axis(axes.xaxis, x, top)
    c.share_axis(axes.yaxis, y, top)


def _round_up(share: float) -> float:
    """To an end that divides into four round steps."""
    return next((top for top in (0.04, 0.08, 0.2, 0.4, 0.6, 0.8) if share <= top), 1.0)


def _for(held_out: Predictions, word: str = "for") -> str:
    label = held_out.task.classes[held_out.positive]
    return f" {word} {c.short(label, 20)}" if held_out.classes == 2 else ""
