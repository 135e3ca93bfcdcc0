"""Whether what one stored run's prespecified model adds to another's is of any use."""

from sqlalchemy import Connection

from automl_core.account.comparison import obstacles
from automl_core.model.inference import LikelihoodRatio, likelihood_ratio
from automl_core.store.models import load_equation
from automl_core.store.runs import Run


def added_value(connection: Connection, first: Run, second: Run) -> LikelihoodRatio | None:
    """The likelihood-ratio test, or None unless the runs' models are prespecified and nested.

    Either run may be the larger.
    """
    one, other = (load_equation(connection, run.id) for run in (first, second))
    if not (one and other) or obstacles(first, second) or _weights(first) != _weights(second):
        return None
    return likelihood_ratio(one, other) or likelihood_ratio(other, one)


def _weights(run: Run) -> tuple[object, object]:
    return run.setup.read_options.get("weight"), run.setup.settings.prevalence
