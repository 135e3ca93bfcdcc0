"""What stored curves say, in words that are no stronger than their intervals."""

from collections.abc import Sequence

from automl_core.account.numbers import number, score, span, with_span
from automl_core.analysis.learning import WHOLE_SEARCH
from automl_core.core.outcome import MetricInfo
from automl_core.core.records import CurvePoint
from automl_core.report import terminal as t
from automl_core.store.runs import Setup

_AXES = {"lambda": "the penalty λ", "k": "the number of features", "rows": "training rows"}


def axis_name(axis: str) -> str:
    return _AXES.get(axis, axis.replace("_", " "))


def line(points: Sequence[CurvePoint], series: str, model: str | None = None) -> list[CurvePoint]:
    return [point for point in points if point.series == series and model in (None, point.model)]


def metric_of(points: Sequence[CurvePoint], setup: Setup) -> MetricInfo:
    """A split into bias and variance is in squared error, which is not among a run's metrics."""
    return setup.metrics.get(points[0].metric) or MetricInfo(name=points[0].metric)


def answers(points: Sequence[CurvePoint], setup: Setup) -> dict[str, str]:
    """Questions and their answers, for learning curves or for a split into bias and variance."""
    if not points:
        return {}
    if points[0].curve == "bias_variance":
        return {"Bias or variance?": _bias_or_variance(points, metric_of(points, setup))}
    found = {"Would more rows help?": _more_rows(points, metric_of(points, setup))}
    if len({point.model for point in line(points, "difference")}) > 1:
        found["Which family at this size?"] = _which_family(points)
    return found


def render_curves(points: Sequence[CurvePoint], setup: Setup) -> str:
    """The answers, then the numbers, for a terminal."""
    parts = [f"{asked}\n{t.paragraph(text)}" for asked, text in answers(points, setup).items()]
    if points[0].curve == "learning":
        return t.parts(*parts, _learning_table(points, metric_of(points, setup)))
    return t.parts(*parts, _split_table(points))


def _more_rows(points: Sequence[CurvePoint], metric: MetricInfo) -> str:
    *_, before, last = line(points, "held_out", WHOLE_SEARCH)
    change = line(points, "change", WHOLE_SEARCH)[-1]
    least, most = sorted(-metric.sign * end for end in _ends(change))
    facts = (
        f"From {before.x:,.0f} to {last.x:,.0f} training rows, the held-out "
        f"{metric} went from {score(metric, before.value)} to "
        f"{score(metric, last.value)}, a change of {with_span(metric, change, '+')}."
    )
    if least > 0:
        return f"Probably. {facts} The next doubling usually gains less than the last."
    if most <= 0:
        return f"There is no sign of it. {facts}"
    return f"It is not shown. {facts} That interval allows both a gain and none."


def _which_family(points: Sequence[CurvePoint]) -> str:
    gaps = line(points, "difference")

    def at(rows: float) -> tuple[str, list[str], list[str]]:
        best, *others = (point for point in gaps if point.x == rows)
        tied = [p.model for p in others if min(_ends(p)) <= 0 <= max(_ends(p))]
        return best.model, tied, [point.model for point in others if point.model not in tied]

    fewest, most = min(point.x for point in gaps), max(point.x for point in gaps)
    best, tied, worse = at(most)
    text = f"At {most:,.0f} training rows, {best} scores best"
    if not worse:
        text = f"No family is shown to be better than another. {text}, which may be chance."
    elif tied:
        text += f". Inconclusive against it: {', '.join(tied)}. Clearly worse: {', '.join(worse)}."
    else:
        text += ", and every other family is clearly worse."
    early, _, behind = at(fewest)
    if best in behind:
        text += f" At {fewest:,.0f} rows it was behind {early}."
    return text


def _bias_or_variance(points: Sequence[CurvePoint], metric: MetricInfo) -> str:
    totals = line(points, "held_out")
    best = min(totals, key=lambda point: point.value)
    [variance] = [point.value for point in line(points, "variance") if point.x == best.x]
    share = min(variance / best.value, 1) if best.value else 0
    return (
        f"For {best.model} fitted to half of a fold's training rows, the held-out "
        f"{metric} is lowest with {axis_name(best.axis)} at {best.x:g}. There, "
        f"about {share:.0%} of it is variance, which more rows or a simpler model would reduce. "
        "The rest is bias and noise, which these rows cannot tell apart."
    )


def _learning_table(points: Sequence[CurvePoint], metric: MetricInfo) -> str:
    whole = line(points, "held_out", WHOLE_SEARCH)
    rows = []
    for model in dict.fromkeys(point.model for point in points):
        held_out = line(points, "held_out", model)
        scores = [score(metric, point.value) for point in held_out]
        training = score(metric, line(points, "training", model)[-1].value)
        rows.append([model, *scores, span(metric, held_out[-1]), training])
    sizes = [f"{point.x:,.0f}" for point in whole]
    note = (
        f"Held-out {metric} by the number of training rows. The interval and the "
        f"training score, which is optimistic, are at {sizes[-1]} rows."
    )
    return t.parts(t.table(["Rows", *sizes, "interval", "training"], rows), t.paragraph(note))


def _split_table(points: Sequence[CurvePoint]) -> str:
    parts = zip(*(line(points, series) for series in ("bias", "variance", "held_out")), strict=True)
    rows = ([f"{part[0].x:g}", *(number(point.value) for point in part)] for part in parts)
    return t.table([points[0].axis, "bias² + noise", "variance", "total"], rows)


def _ends(point: CurvePoint) -> list[float]:
    return [end for end in (point.low, point.high) if end is not None]
