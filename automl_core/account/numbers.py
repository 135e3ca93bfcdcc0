"""Numbers and lists as every surface writes them."""

from collections.abc import Iterable, Sequence

from automl_core.core.outcome import MetricInfo
from automl_core.core.records import CurvePoint, Estimate, Value


def number(value: float, sign: str = "") -> str:
    """Three significant digits, or all those before the point."""
    if 100 <= abs(value) < 1e12:
        return f"{value:{sign},.0f}"
    return f"{value:{sign}#.3g}".rstrip(".") if value else "0"


def score(metric: MetricInfo, value: float | None, sign: str = "") -> str:
    """A metric's value. One that rounds to zero keeps its minus only with `sign`."""
    if value is None:
        return "-"
    if metric.format == "digits":
        return number(value, sign)
    return format(value, (sign or "z") + (".1%" if metric.format == "percent" else ".3f"))


def span(metric: MetricInfo, estimate: Estimate | CurvePoint, sign: str = "") -> str:
    return f"{score(metric, estimate.low, sign)} to {score(metric, estimate.high, sign)}"


def with_span(metric: MetricInfo, estimate: Estimate | CurvePoint, sign: str = "") -> str:
    return f"{score(metric, estimate.value, sign)} ({span(metric, estimate, sign)})"


def percent(share: float) -> str:
    """A share that the user set, with all of its digits."""
    return f"{share * 100:g}%"


def risk(probability: float) -> str:
    """A probability as a percentage, to three significant digits."""
    return f"{probability * 100:.3g}%"


def setting(value: Value) -> str:
    """A parameter's value."""
    return f"{value:.3g}" if isinstance(value, float) else str(value)


def count(how_many: int, thing: str, plural: str = "s") -> str:
    return f"{how_many:,} {thing}{'' if how_many == 1 else plural}"


def joined(items: Iterable[object], word: str = "and") -> str:
    """All of the items, as in "a, b and c"."""
    *first, last = map(str, items)
    return f"{', '.join(first)} {word} {last}" if first else last


def some(names: Sequence[str], room: int) -> str:
    """As many of the names as fit in `room` characters, and how many more there are."""
    shown: list[str] = []
    for name in names:
        room -= len(name) + 2
        if room < 0 and shown:
            return f"{', '.join(shown)} and {len(names) - len(shown):,} more"
        shown.append(name)
    return ", ".join(shown)


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]
