"""How a prediction moves with one feature, while the others stay at their typical values."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np

from automl_core.core.arrays import Floats
from automl_core.core.recipe import Recipe
from automl_core.model.predictor import Predictor

POINTS = 41  # of a number
REACH = 2.5  # standard deviations from the mean, beyond which few rows speak for a curve
MOST_LEVELS = 8
FEWEST_ROWS = 3  # of a level that is named, since a report may be shared


@dataclass(frozen=True, eq=False)
class Effect:
    feature: str
    values: Floats  # (points,) numbers, or positions among the levels
    levels: tuple[str, ...]  # none for a number
    label: str | None  # the class whose probability is predicted, if there are classes
    predictions: Mapping[str, Floats]  # (points,) by model


def effects(
    models: Mapping[str, Predictor], recipe: Recipe, features: Iterable[str]
) -> Iterator[Effect]:
    """Those of the numbers and categories among these features, in their order.

    Of more than two classes, each follows the one whose probability moves most.
    """
    first = next(iter(models.values()))
    typical, layout, task = first.reference, first.layout, first.task
    for feature in features if first.typical is not None else ():
        levels = _common_levels(feature, recipe)
        values = np.array([layout.categorical[feature].index(level) for level in levels], float)
        if len(values := values if levels else _usual_values(feature, recipe)) < 2:
            continue
        rows = typical.take(np.zeros(len(values), np.intp))
        rows.dense[:, layout.columns.index(feature)] = values
        answers = {name: model.predict(rows) for name, model in models.items()}
        effect = Effect(feature, values, levels, None, {n: a[0] for n, a in answers.items()})
        if task.classes:
            shares = {name: np.asarray(answer[1]) for name, answer in answers.items()}
            moves = sum(np.ptp(each, axis=0) for each in shares.values())
            at = task.positive if len(task.classes) == 2 else int(np.argmax(moves))
            chosen = {name: each[:, at] for name, each in shares.items()}
            effect = replace(effect, label=task.classes[at], predictions=chosen)
        yield effect


def _common_levels(feature: str, recipe: Recipe) -> tuple[str, ...]:
    if not (shares := recipe.profile.get("levels", {}).get(feature)):
        return ()
    levels, rows = recipe.levels[feature], np.round(np.array(shares[:-1]) * recipe.profile["rows"])
    commonest = np.sort(np.argsort(-rows, kind="stable")[:MOST_LEVELS])
    return tuple(levels[at] for at in commonest if rows[at] >= FEWEST_ROWS)


def _usual_values(feature: str, recipe: Recipe) -> Floats:
    """Even steps over most of the training rows. A number with only two values keeps to them."""
    if feature not in recipe.ranges or feature not in recipe.profile.get("numbers", {}):
        return np.empty(0)
    (least, most), (mean, sd, _) = recipe.ranges[feature], recipe.profile["numbers"][feature]
    if np.isclose(sd**2, (mean - least) * (most - mean)):
        return np.unique([least, most])
    return np.linspace(max(least, mean - REACH * sd), min(most, mean + REACH * sd), POINTS)
