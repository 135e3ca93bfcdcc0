"""A row's answer and its strongest reasons, in words."""

from collections.abc import Iterator

import numpy as np

from automl_core.core.arrays import Targets
from automl_core.core.problems import AutoMLError
from automl_core.core.recipe import Recipe
from automl_core.core.table import Table
from automl_core.model.equation_table import rounded
from automl_core.model.explanation import MOST_CELLS, as_typed, explain, in_batches, typical_case
from automl_core.model.predictor import Predictor

MOST_REASONS = 100
NEGLIGIBLE = 1e-3  # of a row's strongest contribution


def answers_in_words(predictor: Predictor, table: Table) -> list[str]:
    """A sentence for each row. With two classes it sets the risk against the cut-off."""
    task, (predicted, probabilities) = predictor.task, predictor.predict(table)
    if task.name == "survival":
        return [f"Risk of the event by {task.times[-1]:g}: {_percent(p)}." for p in predicted]
    if probabilities is None:
        return [f"Prediction: {rounded(value, 4)}." for value in predicted]
    if len(task.classes) > 2:
        return [
            f"The answer is {task.classes[code]}, with a probability of {_percent(shares[code])}."
            for code, shares in zip(predicted, probabilities, strict=True)
        ]
    threshold = predictor.threshold
    cut_off = _percent(0.5 if threshold is None else threshold)

    def sentence(risk: str, flagged: bool) -> str:
        side, result = ("above", "flagged") if flagged else ("below", "not flagged")
        side = f"just {side}" if risk == cut_off else side
        return (
            f"Risk of {task.classes[task.positive]}: {risk}. That is {side} the cut-off of "
            f"{cut_off}, so this case is {result}."
        )

    risks = map(_percent, probabilities[:, task.positive])
    return list(map(sentence, risks, predicted == task.positive))


def reason_columns(
    predictor: Predictor, recipe: Recipe, table: Table, count: int
) -> dict[str, Targets]:
    """Each row's `answer`, then `reason_1` to `reason_<count>`, which are None once it has no more.

    A reason is one feature's contribution to the risk, probability or value that the answer gives.
    """
    if not 1 <= count <= MOST_REASONS:
        raise AutoMLError(f"Ask for 1 to {MOST_REASONS} reasons, not {count}.")
    table = table.align(predictor.layout, predictor.needed)
    reasons = np.full((len(table), count), None, object)
    batches = in_batches(table, MOST_CELLS, len(predictor.features))
    each = (found for batch in batches for found in _reasons(predictor, recipe, batch, count))
    for row, found in enumerate(each):
        reasons[row, : len(found)] = found
    columns = {f"reason_{place}": column for place, column in enumerate(reasons.T, 1)}
    return {"answer": np.array(answers_in_words(predictor, table), object)} | columns


def _reasons(predictor: Predictor, recipe: Recipe, table: Table, count: int) -> Iterator[list[str]]:
    found, task = explain(predictor, table, in_prediction=True), predictor.task
    typical = typical_case(predictor, recipe)
    positions = {name: at for at, name in enumerate(table.layout.features)}
    subject = "probability" if len(task.classes) > 2 else "risk"

    def reason(row: int, feature: str, change: float) -> str:
        fact = _fact(table, recipe, row, positions[feature])
        way = "raises" if change > 0 else "lowers"
        if feature in typical:
            fact += f" (typically {typical[feature]})"
        if task.name == "regression":
            return f"{fact}, which {way} the prediction by {rounded(abs(change), 3)}"
        return f"{fact}, which {way} the {subject} by {rounded(100 * abs(change), 2)} points"

    for row, changes in enumerate(found.contributions):
        sizes = np.abs(changes)
        notable = np.flatnonzero(sizes > NEGLIGIBLE * sizes.max(initial=0))
        strongest = notable[np.argsort(-sizes[notable], kind="stable")[:count]]
        yield [reason(row, found.features[at], changes[at]) for at in strongest]


def _fact(table: Table, recipe: Recipe, row: int, feature: int) -> str:
    """What a row holds in one feature, such as "age is 61"."""
    layout, dense = table.layout, table.dense.shape[1]
    column = layout.columns[layout.origins[feature]]
    if column in layout.text:
        return f"{column} has {layout.features[feature].removeprefix(f'{column}:')!r}"
    value = table.dense[row, feature] if feature < dense else table.sparse[row, feature - dense]
    if np.isnan(value):
        return f"{column} is {'missing or unknown' if column in layout.categorical else 'missing'}"
    return f"{column} is {as_typed(column, value, layout, recipe)}"


def _percent(share: float) -> str:
    """It never rounds to a certainty."""
    if not 0.0001 <= share <= 0.999:
        return "over 99.9%" if share > 0.5 else "under 0.01%"
    return f"{100 * share:.3g}%"
