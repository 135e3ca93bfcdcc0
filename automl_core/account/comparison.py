"""What a paired difference shows, and which runs can be paired."""

from sqlalchemy import Connection

from automl_core.core.outcome import MetricInfo
from automl_core.core.records import Estimate
from automl_core.store.runs import Run, runs_like
from automl_core.store.summary import first_fold

NEGLIGIBLE = 0.1  # of a model's gain over the baseline


def conclusion(metric: MetricInfo, gap: Estimate, value: float, baseline: float | None) -> str:
    """How a model stands to another, from its score less the other's, which is `value`.

    An interval that holds zero shows the two to be alike only if it is also narrow.
    """
    if gap.low > 0 or gap.high < 0:
        return "clearly worse" if metric.sign * gap.value > 0 else "clearly better"
    gain = 0 if baseline is None else abs(value - baseline)
    return "about equal" if max(-gap.low, gap.high) <= NEGLIGIBLE * gain else "inconclusive"


def run_name(run: Run) -> str:
    return f"{run.name} (run {run.id})" if run.name else f"run {run.id}"


def obstacles(first: Run, second: Run) -> list[str]:
    """What two runs must share to be paired, and do not."""
    a, b = first.setup, second.setup
    frames = a.data_path is None and b.data_path is None  # a hash covers only the columns given
    pairs = {
        "data": (a.rows, b.rows) if frames else (a.data_hash, b.data_hash),
        "target": ((a.target, a.classes), (b.target, b.classes)),
        "event": (a.options.event, b.options.event),
        "horizon": (a.settings.horizon, b.settings.horizon),
        "weights": tuple((s.options.weight, s.settings.prevalence) for s in (a, b)),
        "outer folds": (a.settings.outer, b.settings.outer),
    }
    return [name for name, (one, other) in pairs.items() if one != other]


def comparable_runs(connection: Connection, run: Run) -> list[Run]:
    """The other runs that were scored on the same folds of the same data, newest first."""
    fold = first_fold(connection, run.id)
    return [
        other
        for other in (runs_like(connection, run.setup) if run.estimate else ())
        if other.id != run.id
        and not obstacles(run, other)
        and first_fold(connection, other.id) == fold
    ]
