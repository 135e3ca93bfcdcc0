"""Where a model falls short: at a site, as time goes on, or on another cohort.

Each test takes standard errors from the stored intervals, so it needs no predictions. A gap must
be beyond chance, and large enough to matter.
"""

from collections.abc import Iterator, Mapping, Sequence
from math import hypot
from statistics import NormalDist

from automl_core.account.account import Failure
from automl_core.account.numbers import joined, score, some, with_span
from automl_core.core.outcome import Evaluation, MetricInfo, Outcome, Subgroup
from automl_core.core.records import PERIOD, Estimate
from automl_core.stats.verdicts import deciding, evidence

FALSE_ALARMS = 0.03  # the share of runs in which equal sites, or equal periods, may be flagged
NOTABLE_RATIO = 1.25  # of two losses, or of observed and expected events
NOTABLE_LOSS = 0.25  # the share of a model's gain over the baseline that must be lost
NAMED = 3  # failing levels of one column that a sentence gives figures for

Metrics = Mapping[str, MetricInfo]


def site_metric(outcome: Outcome, metrics: Metrics) -> MetricInfo:
    """The measure of ranking, which does not follow how common the outcome is, or the headline."""
    ranking = (m for m in metrics.values() if (m.question, m.role) == ("ranking", "verdict"))
    return next(ranking, metrics[outcome.metric])


def subgroup_metrics(outcome: Outcome, metrics: Metrics) -> list[MetricInfo]:
    """The headline, and the measure by which a site fails."""
    return list(dict.fromkeys([metrics[outcome.metric], site_metric(outcome, metrics)]))


def level_metric(outcome: Outcome, metrics: Metrics) -> MetricInfo | None:
    """Observed over expected events, if these rows have it."""
    return next((metrics[n] for n in outcome.estimates if metrics[n].role == "level"), None)


def subgroup_failures(outcome: Outcome, metrics: Metrics, confidence: float) -> Iterator[Failure]:
    """The sites that fail, and a decay over the periods."""
    sites = sum(subgroup.column != PERIOD for subgroup in outcome.subgroups)
    for column, levels in outcome.by_column.items():
        if column == PERIOD:
            yield from _decay(levels, outcome, metrics, _reach(confidence, 2))
        else:  # a site can rank worse, or have risks that are too high or too low
            yield from _worse_sites(levels, outcome, metrics, _reach(confidence, 2 * sites))
            yield from _miscalibrated_sites(levels, outcome, metrics, _reach(confidence, 4 * sites))


def cohort_failures(evaluation: Evaluation) -> Iterator[Failure]:
    """Scores below the nested ones, risks that are off, and the cohort's sites that fail."""
    outcome, metrics = evaluation.outcome, evaluation.metrics
    if worse := list(_shortfalls(outcome, evaluation.comparable, metrics)):
        yield Failure("worse_than_estimate", f"It did worse than estimated in {joined(worse)}.")
    level = level_metric(outcome, metrics)
    if level and (how := _miscalibration(ratio := outcome.estimates[level.name])):
        yield Failure(
            "miscalibrated",
            f"Its risks were {how}: there were {ratio.value:.2f} times the events that it "
            f"expected ({ratio.low:.2f} to {ratio.high:.2f}).",
        )
    yield from subgroup_failures(outcome, metrics, evaluation.confidence)


def _shortfalls(here: Outcome, nested: Mapping[str, Estimate], metrics: Metrics) -> Iterator[str]:
    """In what a cohort's scores are below the nested ones by more than both intervals explain."""
    for usual in deciding(here.verdicts, metrics):
        for name in (usual.name, evidence(usual, here.estimates)):
            metric, found, expected = metrics[name], here.estimates.get(name), nested.get(name)
            if found and expected and _is_worse(metric, found, expected, 1):
                values = f"{score(metric, found.value)} against {score(metric, expected.value)}"
                yield f"{metric.question} ({metric} {values})".lstrip()
                break


def _miscalibration(ratio: Estimate | None, reach: float = 1) -> str | None:
    """How risks are off, "too low" or "too high", from observed over expected events."""
    if ratio is None or ratio.low <= 0:
        return None
    if ratio.value > max(NOTABLE_RATIO, (ratio.value / ratio.low) ** reach):
        return "too low"
    if 1 / ratio.value > max(NOTABLE_RATIO, (ratio.high / ratio.value) ** reach):
        return "too high"
    return None


def _worse_sites(
    levels: Sequence[Subgroup], outcome: Outcome, metrics: Metrics, reach: float
) -> Iterator[Failure]:
    metric = site_metric(outcome, metrics)
    scored = [level for level in levels if metric.name in level.estimates]
    if len(scored) < 2 or not (overall := outcome.estimates.get(metric.name)):
        return
    failing = []
    for site in sorted(scored, key=lambda site: -metric.sign * site.estimates[metric.name].value):
        here = site.estimates[metric.name]
        others = _pooled([other for other in scored if other is not site], metric)
        if _is_worse(metric, here, others, reach) and _matters(metric, here, others, outcome):
            failing.append(site)
    if failing:
        values = joined([with_span(metric, s.estimates[metric.name]) for s in failing[:NAMED]])
        figures = f": {metric} {values}, against {score(metric, overall.value)} overall."
        yield _at_sites("site_worse", "It does clearly worse", failing, len(levels), figures)


def _miscalibrated_sites(
    levels: Sequence[Subgroup], outcome: Outcome, metrics: Metrics, reach: float
) -> Iterator[Failure]:
    if (metric := level_metric(outcome, metrics)) is None or len(levels) < 2:
        return
    if _miscalibration(outcome.estimates[metric.name]):  # it is then no fault of one site
        return
    for how in ("too low", "too high"):
        if off := [
            s for s in levels if _miscalibration(s.estimates.get(metric.name), reach) == how
        ]:
            ratios = joined([f"{site.estimates[metric.name].value:.2f}" for site in off[:NAMED]])
            figures = f", with {ratios} times the events that it expected."
            yield _at_sites("site_miscalibrated", f"Its risks are {how}", off, len(levels), figures)


def _at_sites(code: str, start: str, sites: Sequence[Subgroup], total: int, end: str) -> Failure:
    """A sentence that names the sites, and for a shared file one that only counts them."""
    named = f"where {sites[0].column} is {some([repr(site.level) for site in sites], 60)}"
    counted = f"at {len(sites)} of {total} sites or subgroups"
    return Failure(code, f"{start} {named}{end}", f"{start} {counted}{end}")


def _decay(
    periods: Sequence[Subgroup], outcome: Outcome, metrics: Metrics, reach: float
) -> Iterator[Failure]:
    """The latest period, or the later half, against the earlier half."""
    for metric in subgroup_metrics(outcome, metrics):
        scored = [period for period in periods if metric.name in period.estimates]
        if not (half := len(scored) // 2):
            continue
        early, late = _pooled(scored[:half], metric), _pooled(scored[-half:], metric)
        last = scored[-1].estimates[metric.name]
        clear = _is_worse(metric, last, early, reach) or _is_worse(metric, late, early, reach)
        if clear and _matters(metric, last, early, outcome):
            values = ", ".join(score(metric, p.estimates[metric.name].value) for p in scored)
            yield Failure(
                "decay",
                f"It gets worse with time: {metric} {values}, from the earliest period. Expect "
                "new rows to do no better than the latest.",
            )
            return


def _reach(confidence: float, tests: int) -> float:
    """How many of an interval's half-widths a gap must span, in each of so many one-sided tests."""
    quantile = NormalDist().inv_cdf
    return quantile(1 - FALSE_ALARMS / tests) / quantile((1 + confidence) / 2)


def _pooled(levels: Sequence[Subgroup], metric: MetricInfo) -> Estimate:
    """The mean of independent estimates, weighted by their rows."""
    rows = sum(level.rows for level in levels)
    parts = [(level.rows / rows, level.estimates[metric.name]) for level in levels]
    value = sum(share * part.value for share, part in parts)
    below = hypot(*(share * (part.value - part.low) for share, part in parts))
    above = hypot(*(share * (part.high - part.value) for share, part in parts))
    return Estimate(value, value - below, value + above)


def _is_worse(metric: MetricInfo, found: Estimate, other: Estimate, reach: float) -> bool:
    low, high = (found, other) if metric.greater_is_better else (other, found)
    return high.value - low.value > reach * hypot(high.value - high.low, low.high - low.value)


def _matters(metric: MetricInfo, found: Estimate, other: Estimate, outcome: Outcome) -> bool:
    if not metric.greater_is_better:
        return found.value > NOTABLE_RATIO * other.value
    gain = other.value - outcome.baseline.get(metric.name, 0)
    return other.value - found.value > NOTABLE_LOSS * gain
