"""Two fitted estimators, paired on their held-out predictions."""

from automl_core.analysis.compare import compare_runs, comparison_document
from automl_core.core.problems import AutoMLError
from automl_core.core.records import Document
from automl_core.estimators.results import Results


def compare(first: Results, second: Results, metric: str | None = None) -> Document:
    """Says whether one of two fitted estimators is better, from the same held-out rows.

    Parameters
    ----------
    first, second : fitted estimator
        Both need the same rows in the same order, and the same `outer` and `random_state`. Their
        columns may differ. Both are in one database, or neither is in any.
    metric : str, optional
        The metric that decides. By default it is the first estimator's.

    Returns
    -------
    dict
        What `automl compare --json` prints: a sentence in `conclusion`, the `difference` with its
        interval, and the same for each of the `metrics`. With no database they are runs 1 and 2.
    """
    one, other = first._run(), second._run()
    if first._is_simple or second._is_simple:
        raise AutoMLError(
            "Only final models can be compared. `simple_model_['difference']` sets a simple model "
            "against its final one."
        )
    indexes = first._index, second._index
    if indexes[0] is not None and indexes[1] is not None and not indexes[0].equals(indexes[1]):
        raise AutoMLError("These were fitted to different rows, or to rows in another order.")
    if one.database.url != other.database.url:
        raise AutoMLError("To compare two estimators, fit both with one `db`, or both with none.")
    return comparison_document(compare_runs(one, other, first._registry(), metric))
